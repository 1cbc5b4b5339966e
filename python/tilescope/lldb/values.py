"""LLDB's types and values, as the plain tuples and bytes that the core reads."""

from __future__ import annotations

import re

import lldb

from tilescope.lldb import session

_KINDS = {
    lldb.eTypeClassArray: "array",
    lldb.eTypeClassClass: "struct",
    lldb.eTypeClassStruct: "struct",
    lldb.eTypeClassUnion: "struct",
    lldb.eTypeClassEnumeration: "enum",
    lldb.eTypeClassPointer: "pointer",
    lldb.eTypeClassReference: "reference",
}
_INTEGERS = ("bool", "int", "enum", "pointer")


def kind_of(type_: lldb.SBType) -> str:
    type_ = type_.GetCanonicalType()
    kind = _KINDS.get(type_.GetTypeClass())
    if kind:
        return kind
    if type_.GetTypeClass() != lldb.eTypeClassBuiltin or type_.GetByteSize() > 8:
        return "opaque"
    if type_.GetBasicType() == lldb.eBasicTypeBool:
        return "bool"
    flags = type_.GetTypeFlags()
    return (
        "int" if flags & lldb.eTypeIsInteger else "float" if flags & lldb.eTypeIsFloat else "opaque"
    )


def _without_typedefs(type_: lldb.SBType) -> lldb.SBType:
    """Those inside a pointer or an array stay, as in GDB."""
    if kind_of(type_) not in ("pointer", "reference", "array"):
        return type_.GetCanonicalType()
    while type_.IsTypedefType():
        type_ = type_.GetTypedefedType()
    return type_


def name_of(type_: lldb.SBType) -> str:
    """As GDB spells it."""
    name = re.sub(
        r"\((?:unnamed|anonymous) (struct|class|union|enum)\)", r"\1 {...}", type_.GetName()
    )
    name = re.sub(r"(?<=[\w>}])\[", " [", name.replace("__restrict", "restrict"))
    return re.sub(r"\*(?=const|volatile|restrict)", "* ", name)


def _is_signed(type_: lldb.SBType) -> bool:
    if type_.GetTypeClass() != lldb.eTypeClassEnumeration:
        return bool(type_.GetTypeFlags() & lldb.eTypeIsSigned)
    return _is_signed(type_.GetEnumerationIntegerType().GetCanonicalType())


def _size_of(type_: lldb.SBType) -> int:
    """As in GDB, void has a size and an array with no bound has none."""
    if kind_of(type_) == "array" and re.match(r"[^[]*\[\]", type_.GetName().rpartition(">")[2]):
        return 0
    return int(type_.GetByteSize() or type_.GetBasicType() == lldb.eBasicTypeVoid)


def _enumerators(type_: lldb.SBType) -> list[tuple[str, int, int, int, bool]]:
    bits = 64 if _is_signed(type_) else 8 * type_.GetByteSize()
    scope = type_.GetUnqualifiedType().GetName()
    scope = f"{scope}::" if type_.IsScopedEnumerationType() else scope[: scope.rfind(":") + 1]
    return [
        (scope + each.GetName(), 0, each.GetValueAsSigned() % (1 << bits), 0, False)
        for each in type_.GetEnumMembers()
    ]


class Types:
    """A handle is a number that is never reused, so a stale one cannot mislead."""

    def __init__(self) -> None:
        self._first = 1
        self._known: list[lldb.SBType] = []

    def clear(self) -> None:
        self._first += len(self._known)
        self._known.clear()

    def handle(self, type_: lldb.SBType) -> int:
        type_ = _without_typedefs(type_)
        if type_ not in self._known:
            self._known.append(type_)
        return self._first + self._known.index(type_)

    def _type(self, handle: int) -> lldb.SBType:
        if handle < self._first:
            raise LookupError("The debugger no longer knows this type.")
        return self._known[handle - self._first]

    def pointee(self, handle: int) -> int:
        type_ = self._type(handle)
        is_reference = type_.IsReferenceType()
        return self.handle(type_.GetDereferencedType() if is_reference else type_.GetPointeeType())

    def _member(self, member: lldb.SBTypeMember, is_base: bool) -> tuple[str, int, int, int, bool]:
        place, bits = member.GetOffsetInBits(), member.GetBitfieldSizeInBits()
        return member.GetName() or "", self.handle(member.GetType()), place, bits, is_base

    def describe(self, handle: int) -> tuple[object, ...]:
        type_ = self._type(handle)
        kind = kind_of(type_)
        fields = _enumerators(type_) if kind == "enum" else []
        if kind == "struct":
            fields += [self._member(each, True) for each in type_.bases]
            fields += [self._member(each, False) for each in type_.fields]
        is_signed = kind in ("int", "enum") and _is_signed(type_)
        element = self.handle(type_.GetArrayElementType()) if kind == "array" else 0
        return kind, _size_of(type_), is_signed, name_of(type_), element, fields


def bytes_of(value: lldb.SBValue) -> bytes:
    size, error = value.GetByteSize(), lldb.SBError()
    if kind_of(value.GetType()) in _INTEGERS:  # It may be a bit-field.
        contents: bytes = (value.GetValueAsSigned(error) % (1 << 8 * size)).to_bytes(size, "little")
        if not _is_signed(value.GetType().GetCanonicalType()):
            contents = (value.GetValueAsUnsigned() % (1 << 8 * size)).to_bytes(size, "little")
    else:
        contents = value.GetData().ReadRawData(error, 0, size) if size else b""
    session.require(error)
    return contents

"""GDB's types and values, as the plain tuples and bytes that the core reads."""

from __future__ import annotations

import gdb

_KINDS = {
    gdb.TYPE_CODE_BOOL: "bool",
    gdb.TYPE_CODE_INT: "int",
    gdb.TYPE_CODE_CHAR: "int",
    gdb.TYPE_CODE_ENUM: "enum",
    gdb.TYPE_CODE_FLT: "float",
    gdb.TYPE_CODE_PTR: "pointer",
    gdb.TYPE_CODE_REF: "reference",
    gdb.TYPE_CODE_RVALUE_REF: "reference",
    gdb.TYPE_CODE_ARRAY: "array",
    gdb.TYPE_CODE_STRUCT: "struct",
    gdb.TYPE_CODE_UNION: "struct",
}
_INTEGERS = ("bool", "int", "enum", "pointer")


def kind_of(type_: gdb.Type) -> str:
    kind = _KINDS.get(type_.code, "opaque")
    return "opaque" if type_.sizeof > 8 and kind not in ("array", "struct") else kind


class Types:
    """Names types by number. A number is never reused, so a stale one cannot mislead."""

    def __init__(self) -> None:
        self._by_handle: dict[int, gdb.Type] = {}
        self._by_name: dict[str, list[int]] = {}
        self._last = 0

    def clear(self) -> None:
        self._by_handle.clear()
        self._by_name.clear()

    def handle(self, type_: gdb.Type) -> int:
        type_ = type_.strip_typedefs()
        namesakes = self._by_name.setdefault(str(type_), [])
        for known in namesakes:
            if self._by_handle[known] == type_:
                return known
        self._last += 1
        self._by_handle[self._last] = type_
        namesakes.append(self._last)
        return self._last

    def pointee(self, handle: int) -> int:
        return self.handle(self._by_handle[handle].target())

    def describe(self, handle: int) -> tuple[object, ...]:
        type_ = self._by_handle[handle]
        kind = kind_of(type_)
        fields: list[tuple[str, int, int, int, bool]] = []
        if kind == "enum":
            fields = [(each.name, 0, each.enumval, 0, False) for each in type_.fields()]
        elif kind == "struct":
            fields = [
                (f.name or "", self.handle(f.type), f.bitpos, f.bitsize, f.is_base_class)
                for f in type_.fields()
                if getattr(f, "bitpos", None) is not None  # Static members have no place.
            ]
        is_signed = kind in ("int", "enum") and type_.is_signed
        element = self.handle(type_.target()) if kind == "array" else 0
        return kind, type_.sizeof, is_signed, str(type_), element, fields


def bytes_of(value: gdb.Value) -> bytes:
    type_ = value.type.strip_typedefs()
    size: int = type_.sizeof
    if kind_of(type_) in _INTEGERS:
        return (int(value) % (1 << 8 * size)).to_bytes(size, "little")
    if not size:
        return b""
    if type_.code == gdb.TYPE_CODE_ARRAY:  # A cast would make it a pointer.
        first, last = type_.range()
        return b"".join(bytes_of(value[index]) for index in range(first, last + 1))
    raw = value.cast(gdb.selected_inferior().architecture().integer_type(8, False).array(size - 1))
    return bytes(int(raw[index]) for index in range(size))

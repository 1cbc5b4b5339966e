"""LLDB's side of the pretty-printers."""

from __future__ import annotations

from typing import Iterator

import lldb

from tilescope import printers
from tilescope.lldb.values import bytes_of, kind_of


class _Value:
    def __init__(self, value: lldb.SBValue) -> None:
        self._value, self._type = value, value.GetType().GetCanonicalType()

    def type_name(self) -> str:
        return str(self._type.GetUnqualifiedType().GetName())

    def members(self) -> list[_Value]:
        return [_Value(self._value.GetChildMemberWithName(e.GetName())) for e in self._type.fields]

    def contents(self) -> bytes:
        return bytes_of(self._value)

    def number(self) -> int:
        is_signed = self._type.GetTypeFlags() & lldb.eTypeIsSigned
        return int(
            self._value.GetValueAsSigned() if is_signed else self._value.GetValueAsUnsigned()
        )

    def text(self) -> str:
        kind = kind_of(self._type)
        if kind == "int" and self._value.GetFormat() == lldb.eFormatDefault:
            return str(self.number())  # LLDB would show a small one as a character.
        # An enum's summary may be the one that is being made.
        return str(kind != "enum" and self._value.GetSummary() or self._value.GetValue())


def _names(type_: lldb.SBType) -> Iterator[str]:
    type_ = type_.GetUnqualifiedType()
    yield type_.GetName() or ""
    if type_.IsTypedefType():
        yield from _names(type_.GetTypedefedType())


def is_cuda_type(type_: lldb.SBType, _: object) -> bool:
    if kind_of(type_) not in ("struct", "enum"):
        return False
    family = printers.family_of(_names(type_))
    if family == "vector":
        return printers.are_lanes(each.GetName() for each in type_.GetCanonicalType().fields)
    return family in printers.TEXTS


def summary(value: lldb.SBValue, _: object) -> str:
    value = value.GetNonSyntheticValue()
    if value.GetType().IsReferenceType():
        value = value.Dereference()
    if value.GetError().Fail():
        return ""
    return printers.TEXTS[printers.family_of(_names(value.GetType())) or ""](_Value(value))


def register(debugger: lldb.SBDebugger) -> None:
    """`type category disable tilescope` turns them off."""
    options = lldb.eTypeOptionCascade | lldb.eTypeOptionSkipPointers | lldb.eTypeOptionHideChildren
    category = debugger.CreateCategory("tilescope")
    category.AddTypeSummary(
        lldb.SBTypeNameSpecifier(f"{__name__}.is_cuda_type", lldb.eFormatterMatchCallback),
        lldb.SBTypeSummary.CreateWithFunctionName(f"{__name__}.summary", options),
    )
    category.SetEnabled(True)

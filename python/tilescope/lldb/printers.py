"""Summaries for CUDA's types. The core knows their names and decodes their bits."""

from __future__ import annotations

import functools
from typing import Callable

import lldb

from tilescope import _core
from tilescope.lldb.values import bytes_of, kind_of


def _members(value: lldb.SBValue) -> list[lldb.SBValue]:
    fields = value.GetType().GetCanonicalType().fields
    return [value.GetChildMemberWithName(each.GetName()) for each in fields]


def _text(value: lldb.SBValue) -> str:
    if kind_of(value.GetType()) == "int" and value.GetFormat() == lldb.eFormatDefault:
        is_signed = value.GetType().GetCanonicalType().GetTypeFlags() & lldb.eTypeIsSigned
        return str(value.GetValueAsSigned() if is_signed else value.GetValueAsUnsigned())
    return str(value.GetSummary() or value.GetValue())


def _encoded(value: lldb.SBValue) -> str:
    name = value.GetType().GetCanonicalType().GetUnqualifiedType().GetName()
    return _core.decode(name, bytes_of(value))


def _vector(value: lldb.SBValue) -> str:
    return "{" + ", ".join(map(_text, _members(value))) + "}"


def _complex(value: lldb.SBValue) -> str:
    while len(parts := _members(value)) == 1:
        value = parts[0]
    real, imaginary = map(_text, parts)
    sign, size = ("-", imaginary[1:]) if imaginary.startswith("-") else ("+", imaginary)
    return f"{real} {sign} {size}{'i' if size[-1].isdigit() else ' i'}"


def _error(value: lldb.SBValue) -> str:
    """LLDB shows the enumerator before it."""
    code = value.GetValueAsSigned()
    is_named = (value.GetValue() or "").startswith("cuda")
    return f"({code}{', sticky' if _core.is_sticky(code) else ''})" if is_named else ""


_SUMMARIES: dict[str, Callable[[lldb.SBValue], str]] = {
    "encoded": _encoded,
    "vector": _vector,
    "complex": _complex,
    "error": _error,
}

_family_named = functools.lru_cache(maxsize=4096)(_core.family)


def _family_of(type_: lldb.SBType) -> str | None:
    # Only its typedef tells a cuComplex from a float2.
    type_ = type_.GetUnqualifiedType()
    while not (family := _family_named(type_.GetName() or "")) and type_.IsTypedefType():
        type_ = type_.GetTypedefedType().GetUnqualifiedType()
    return family


def is_cuda_type(type_: lldb.SBType, _: object) -> bool:
    if kind_of(type_) not in ("struct", "enum"):
        return False
    family = _family_of(type_)
    lanes = "".join(each.GetName() or "?" for each in type_.GetCanonicalType().fields)
    # A program may have another type of the same name.
    return family in _SUMMARIES and (family != "vector" or lanes in ("x", "xy", "xyz", "xyzw"))


def summary(value: lldb.SBValue, _: object) -> str:
    value = value.GetNonSyntheticValue()
    if value.GetType().IsReferenceType():
        value = value.Dereference()
    if value.GetError().Fail():
        return ""
    return _SUMMARIES[_family_of(value.GetType()) or ""](value)


def register(debugger: lldb.SBDebugger) -> None:
    """`type category disable tilescope` turns them off."""
    options = lldb.eTypeOptionCascade | lldb.eTypeOptionSkipPointers | lldb.eTypeOptionHideChildren
    category = debugger.CreateCategory("tilescope")
    category.AddTypeSummary(
        lldb.SBTypeNameSpecifier(f"{__name__}.is_cuda_type", lldb.eFormatterMatchCallback),
        lldb.SBTypeSummary.CreateWithFunctionName(f"{__name__}.summary", options),
    )
    category.SetEnabled(True)

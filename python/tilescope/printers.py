"""The pretty-printers that every debugger shares. The core knows CUDA's types, and their texts."""

from __future__ import annotations

import functools
from typing import Callable, Iterable, Protocol, Sequence

from tilescope import _core


class Value(Protocol):
    """What the printers need of a debugger's value."""

    def type_name(self) -> str: ...
    def members(self) -> Sequence[Value]: ...
    def contents(self) -> bytes: ...
    def number(self) -> int: ...
    def text(self) -> str:
        """As the debugger itself shows it."""


def _encoded(value: Value) -> str:
    return _core.decode(value.type_name(), value.contents())


def _vector(value: Value) -> str:
    return "{" + ", ".join(each.text() for each in value.members()) + "}"


def _complex(value: Value) -> str:
    while len(parts := value.members()) == 1:
        value = parts[0]
    real, imaginary = parts
    return _core.complex_text(real.text(), imaginary.text())


def _error(value: Value) -> str:
    """What follows the enumerator."""
    return _core.error_note(value.text(), value.number())


TEXTS: dict[str, Callable[[Value], str]] = {
    "encoded": _encoded,
    "vector": _vector,
    "complex": _complex,
    "error": _error,
}

_family_named = functools.lru_cache(maxsize=4096)(_core.family)


def family_of(names: Iterable[str]) -> str | None:
    """Takes a type's names, outermost typedef first: only that tells cuComplex from float2."""
    return next(filter(None, map(_family_named, names)), None)


def are_lanes(members: Iterable[str | None]) -> bool:
    """A program may have another type with the name of one of CUDA's vectors."""
    names = list(members)
    return bool(names) and names == list("xyzw")[: len(names)]

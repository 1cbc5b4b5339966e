"""GDB has one exception for nearly everything, so only its words tell the kind of an error."""

from __future__ import annotations

import re

import gdb

from tilescope import _core

_KINDS = {
    _core.NotFound: re.compile(
        r"not defined|No (source|line|compiled code|symbol|default source|(struct|union|enum) type)"
        r"|Cannot locate block|is out of range for"
    ),
    _core.OptimisedOut: re.compile(r"optimized out"),
    _core.Unreadable: re.compile(
        r"Cannot access memory|read_\w+_memory|[Ff]ailed to read|value is not available"
    ),
    _core.Unsupported: re.compile(r"Undefined (\w+ )*command|not supported"),
}


def classify(error: BaseException) -> type[BaseException]:
    if isinstance(error, gdb.MemoryError):
        return _core.Unreadable
    if isinstance(error, RuntimeError):  # gdb.error is one too.
        for kind, words in _KINDS.items():
            if words.search(str(error)):
                return kind
    return type(error)

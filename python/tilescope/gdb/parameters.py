"""Changes to GDB's settings that Ctrl-C cannot leave in place."""

from __future__ import annotations

import contextlib
from typing import Iterator

import gdb

from tilescope import _core


@contextlib.contextmanager
def temporarily(name: str, value: object) -> Iterator[None]:
    before = gdb.parameter(name)
    try:
        gdb.set_parameter(name, value)
        yield
    finally:
        _core.shielded(gdb.set_parameter, name, before)

"""On the emulator, all tiles take turns at one address for their shared memory."""

from __future__ import annotations

import contextlib
import re

import gdb

from tilescope import _core
from tilescope.gdb.parameters import temporarily

_KINDS = (
    gdb.BP_WATCHPOINT,
    gdb.BP_HARDWARE_WATCHPOINT,
    gdb.BP_READ_WATCHPOINT,
    gdb.BP_ACCESS_WATCHPOINT,
)
# As include/tilescope/translated.h has it.
_WINDOW = 512 << 10


def _tile() -> list[int]:
    index = gdb.lookup_global_symbol("blockIdx").value()
    return [int(index[axis]) for axis in "xyz"]


class _InTile(gdb.Function):
    """Whether a thread of the emulated tile X, Y, Z has the CPU.
    Usage: $_in_tile(X, Y, Z)"""

    def invoke(self, *wanted: gdb.Value) -> bool:
        return _core.current_fiber() is not None and _tile() == [int(each) for each in wanted]


_InTile("_in_tile")


def keep_to_tile(added: gdb.Breakpoint) -> None:
    """A watchpoint on shared memory gets the condition that the focused tile is running."""
    if added.type not in _KINDS or _core.current_fiber() is None:
        return
    with contextlib.suppress(gdb.error), temporarily("may-call-functions", False):
        address = gdb.parse_and_eval(re.sub(r"^-l\w* ", "", added.expression)).address
        window = int(gdb.selected_frame().read_register("r12"))
        if address is not None and 0 <= int(address) - window < _WINDOW:
            own = "$_in_tile({}, {}, {})".format(*_tile())
            added.condition = f"{own} && ({added.condition})" if added.condition else own

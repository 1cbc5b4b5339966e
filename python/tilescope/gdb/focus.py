"""The debugger's focus: moved for the user, or borrowed for a view and then given back."""

from __future__ import annotations

from typing import Tuple

import gdb

from tilescope import _core
from tilescope.gdb.emulator import is_emulated

Slot = Tuple[int, int, int, int]


def current_slot() -> Slot | None:
    if is_emulated():
        return _core.current_fiber()
    at = gdb.cuda.get_focus_physical() if hasattr(gdb, "cuda") else None
    return None if at is None else (at.device_id, at.sm_id, at.warp_id, at.lane_id)


def switch_to(slot: Slot | None) -> None:
    if is_emulated():
        _core.switch_fiber(*slot or ())
        return
    if slot is None:
        gdb.execute(f"thread {gdb.selected_thread().num}", to_string=True)
        return
    # Unlike the `cuda` command, this prints nothing and leaves the listing's cursor alone.
    coordinates = gdb.cuda.lane(*slot).physical()
    if coordinates is None:  # cuda-gdb 13.1 knows no warp that it has not yet listed.
        gdb.execute("info cuda warps device {} sm {} warp {}".format(*slot), to_string=True)
        coordinates = gdb.cuda.lane(*slot).physical()
    gdb.cuda.set_focus_physical(coordinates)


def select_level(level: int) -> None:
    frame = gdb.newest_frame()
    for _ in range(level):
        frame = frame.older()
    frame.select()


def select_users_frame() -> None:
    """Passes over the emulator's runtime, in which its host waits."""
    frame = gdb.newest_frame()
    while frame:
        symtab = frame.find_sal().symtab
        if symtab and "/include/cuda/" not in symtab.filename:
            frame.select()
            return
        frame = frame.older()


class Loan:
    """The user's focus, kept while views visit other threads."""

    def __init__(self) -> None:
        self.slot = current_slot()
        self._thread = gdb.selected_thread()
        frame = gdb.selected_frame()
        self.function: str | None = frame.name()
        self._level: int = frame.level()
        self._visiting: tuple[Slot | None, int] = (self.slot, self._level)
        self._may_call = gdb.parameter("may-call-functions")

    def visit(self, slot: Slot | None, level: int) -> None:
        (was_at, was_on), self._visiting = self._visiting, ((-1, -1, -1, -1), -1)
        if slot != was_at:
            switch_to(slot)
            if slot is None and gdb.selected_thread() != self._thread:
                self._thread.switch()
        if slot != was_at or level != was_on:
            select_level(level)
        self._visiting = (slot, level)

    def forgive(self) -> None:
        gdb.set_parameter("may-call-functions", self._may_call)

    def repay(self) -> None:
        self.forgive()
        self.visit(self.slot, self._level)

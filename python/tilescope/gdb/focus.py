"""GDB's focus. plugin/hosts/focus.c decides when it moves, and when it goes back."""

from __future__ import annotations

from typing import Tuple

import gdb

from tilescope import _core
from tilescope.gdb.emulator import is_emulated

Slot = Tuple[int, int, int, int]
# The selected thread, and whether an expression might call functions.
Saved = Tuple[gdb.InferiorThread, bool]


class Focus:
    def focused(self) -> Slot | None:
        if is_emulated():
            return _core.current_fiber()
        at = gdb.cuda.get_focus_physical() if hasattr(gdb, "cuda") else None
        return None if at is None else (at.device_id, at.sm_id, at.warp_id, at.lane_id)

    def save_focus(self) -> tuple[Slot | None, int, str | None, Saved]:
        slot, thread, frame = self.focused(), gdb.selected_thread(), gdb.selected_frame()
        return slot, frame.level(), frame.name(), (thread, gdb.parameter("may-call-functions"))

    def forbid_calls(self) -> None:
        gdb.set_parameter("may-call-functions", False)

    def allow_calls(self, saved: Saved) -> None:
        gdb.set_parameter("may-call-functions", saved[1])

    def switch_to(self, slot: Slot) -> None:
        if is_emulated():
            _core.switch_fiber(*slot)
            return
        # Unlike the `cuda` command, this prints nothing and leaves the listing's cursor alone.
        coordinates = gdb.cuda.lane(*slot).physical()
        if coordinates is None:  # cuda-gdb 13.1 knows no warp that it has not yet listed.
            gdb.execute("info cuda warps device {} sm {} warp {}".format(*slot), to_string=True)
            coordinates = gdb.cuda.lane(*slot).physical()
        gdb.cuda.set_focus_physical(coordinates)

    def switch_to_host(self, saved: Saved) -> None:
        if is_emulated():
            _core.switch_fiber()
        else:
            gdb.execute(f"thread {gdb.selected_thread().num}", to_string=True)
        if gdb.selected_thread() != saved[0]:
            saved[0].switch()

    def selected_level(self) -> int:
        return int(gdb.selected_frame().level())

    def select_level(self, level: int) -> None:
        frame = gdb.newest_frame()
        for _ in range(level):
            frame = frame.older()
        frame.select()

    def select_users_frame(self) -> None:
        """Passes over the emulator's runtime, in which its host waits."""
        frame = gdb.newest_frame() if is_emulated() else None
        while frame:
            symtab = frame.find_sal().symtab
            if symtab and "/include/cuda/" not in symtab.filename:
                frame.select()
                return
            frame = frame.older()

    def kernel_number(self) -> int:
        return int(gdb.execute("cuda kernel", to_string=True).split()[1])

"""GDB's focus. plugin/hosts/focus.c decides when it moves, and when it goes back."""

from __future__ import annotations

import re
from typing import Tuple

import gdb

from tilescope import _core
from tilescope.gdb.emulator import is_emulated

Slot = Tuple[int, int, int, int]
# The selected thread, and whether an expression might call functions.
Saved = Tuple[gdb.InferiorThread, bool]

# As plugin/engine/breakpoints.h has it.
CATCH_LOCATION = "tilescope_bytes_changed"
_CUDAS_FILES = re.compile(r"/include/(cuda|cccl|thrust|c\+\+)/|/cuda_runtime\.h$|/crt/|\.stub\.c$")


def _is_users(frame: gdb.Frame) -> bool:
    symtab, callee = frame.find_sal().symtab, frame.newer()
    # nvcc gives the host a function with each kernel's name, which only calls the stub.
    launches = callee is not None and "__device_stub_" in (callee.name() or "")
    if launches or "/libc.so" in (gdb.solib_name(frame.pc()) or ""):
        return False
    return symtab is not None and not _CUDAS_FILES.search(symtab.filename)


def select_users_frame() -> None:
    """Passes over the emulator's runtime, in which its host waits, or over the agent."""
    frame = gdb.newest_frame()
    agent = gdb.solib_name(frame.pc()) if frame.name() == CATCH_LOCATION else None
    while frame and (agent or is_emulated()):
        if _is_users(frame) and not (agent and gdb.solib_name(frame.pc()) == agent):
            frame.select()
            return
        frame = frame.older()


def select_caught_frame() -> None:
    """The one that plugin/engine/catches.c names: an atomic is a call into CUDA's headers."""
    frame, with_lines = gdb.newest_frame(), []
    while frame:
        if symtab := frame.find_sal().symtab:
            if not _core.is_cuda_header(symtab.filename):
                frame.select()
                return
            with_lines.append(frame)
        frame = frame.older()
    if with_lines:
        with_lines[0].select()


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

    select_users_frame = staticmethod(select_users_frame)

    def kernel_number(self) -> int:
        return int(gdb.execute("cuda kernel", to_string=True).split()[1])

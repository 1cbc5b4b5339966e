"""Keeps breakpoints off the host's launch stubs, which have their kernels' names and lines."""

from __future__ import annotations

import contextlib

import gdb

from tilescope import _core

_LONGEST_STUB = 4096


def _is_in_stub(address: int) -> bool:
    block = gdb.current_progspace().block_for_pc(address)
    while block and not block.function:
        block = block.superblock
    if not block or block.end - block.start > _LONGEST_STUB:
        return False
    code = gdb.selected_inferior().architecture().disassemble(block.start, block.end - 1)
    return _core.is_launch_stub(block.function.name, "\n".join(each["asm"] for each in code))


class Stubs:
    def __init__(self) -> None:
        self._known: dict[int, bool] = {}
        # For each breakpoint, the addresses at which it has been seen.
        self._seen: dict[int, set[int]] = {}
        self._with_stubs: set[int] = set()
        self._is_stale = False

    def _avoid(self, which: gdb.Breakpoint) -> None:
        if which.type != gdb.BP_BREAKPOINT or (which.location or "*").startswith("*"):
            return
        seen = self._seen.setdefault(which.number, set())
        for place in [each for each in which.locations if each.address not in seen]:
            seen.add(place.address)
            if place.address not in self._known:
                self._known[place.address] = False
                with contextlib.suppress(gdb.error, RuntimeError):
                    self._known[place.address] = _is_in_stub(place.address)
            if self._known[place.address]:
                self._with_stubs.add(which.number)
                place.enabled = False
            elif which.number in self._with_stubs:
                # GDB has passed the stub's state on to the kernel, which has the same name.
                place.enabled = True

    def notice_breakpoint(self, added: gdb.Breakpoint) -> None:
        if added.visible and gdb.selected_inferior().pid:
            self._avoid(added)

    def notice_code(self) -> None:
        """GDB has yet to look for its breakpoints in the new code."""
        self._known.clear()
        self._is_stale = True
        self.catch_up()
        self._is_stale = True

    def catch_up(self) -> None:
        if self._is_stale and gdb.selected_inferior().pid:
            self._is_stale = False
            for each in gdb.breakpoints():
                if each.visible:
                    self._avoid(each)

    def forget(self) -> None:
        self._seen.clear()

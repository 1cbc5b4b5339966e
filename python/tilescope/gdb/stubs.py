"""Keeps breakpoints and `step` off the host's launch stubs, which have their kernels' lines."""

from __future__ import annotations

import contextlib
import re

import gdb

from tilescope import _core

_LONGEST_STUB = 4096
_BYTES_AHEAD = 2048
_HOST_HEADERS = ("cuda_runtime.h", "vector_types.h")


def _function_at(address: int) -> gdb.Block | None:
    block = gdb.current_progspace().block_for_pc(address)
    while block and not block.function:
        block = block.superblock
    return block


def _code(start: int, end: int) -> str:
    listing = gdb.selected_inferior().architecture().disassemble(start, end - 1)
    return "\n".join(each["asm"] for each in listing)


def _is_in_stub(address: int) -> bool:
    block = _function_at(address)
    if not block or block.end - block.start > _LONGEST_STUB:
        return False
    return _core.is_launch_stub(block.function.name, _code(block.start, block.end))


def _skips_ahead(pc: int) -> list[str]:
    block = _function_at(pc)
    code = _code(pc, min(block.end, pc + _BYTES_AHEAD)) if block else ""
    skips = [f"-gfile {each}" for each in _HOST_HEADERS] if "cuda" in code else []
    if "PushCallConfiguration" in code:
        for address in {int(each, 16) for each in re.findall(r"call\w* +(0x\w+)", code)}:
            if (stub := _function_at(address)) and _is_in_stub(address):
                skips.append(f"function {stub.function.name}")
    return skips


class Stubs:
    def __init__(self) -> None:
        self._known: dict[int, bool] = {}
        # For each breakpoint, the addresses at which it has been seen.
        self._seen: dict[int, set[int]] = {}
        self._with_stubs: set[int] = set()
        self._is_stale = False
        self._skips: set[str] = set()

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

    def skip_launch_code(self) -> None:
        """Makes `step` pass over the launches that the host is about to make."""
        with contextlib.suppress(gdb.error, RuntimeError):
            innermost = gdb.newest_frame()
            for frame in [each for each in (innermost, innermost.older()) if each]:
                for each in _skips_ahead(frame.pc()):
                    if each not in self._skips:
                        self._skips.add(each)
                        gdb.execute(f"skip {each}", to_string=True)

    def forget(self) -> None:
        self._seen.clear()

"""Takes the CPU from a frozen thread that GDB resumes inside a statement.

GDB tells of a resumption before any thread runs, but crashes if a register changes then. So the
thread is given a breakpoint to run into, where the registers may change.
"""

from __future__ import annotations

from functools import partial

import gdb

from tilescope import _core

# GDB may step over the breakpoints at the thread's PC. This brings the thread back to them.
_JUMP_TO_ITSELF = b"\xeb\xfe"


def _restore_code() -> None:
    global _replaced
    if _replaced:
        (inferior, pc, code), _replaced = _replaced, None
        if inferior.pid:
            inferior.write_memory(pc, code)


def _ignore_next_hit(pc: int) -> None:
    """The user's breakpoints there would stop every `continue` at once."""
    for each in gdb.breakpoints():
        if each.enabled and any(place.address == pc for place in each.locations):
            _ignoring.append((each, each.ignore_count))
            each.ignore_count += 1


def _restore_ignore_counts() -> None:
    while _ignoring:
        each, count = _ignoring.pop()
        if each.is_valid():
            each.ignore_count = count


def _hold() -> bool:
    _restore_code()
    _restore_ignore_counts()  # GDB has asked the older breakpoints first.
    # The runtime would take it for a step's.
    for each in _traps:
        each.enabled = False
    _core.hold()
    return False


class _Trap(gdb.Breakpoint):
    stop = staticmethod(partial(_core.shielded, _hold))


class _Entrance(gdb.Breakpoint):
    """Where the CPU is sent. Without a breakpoint to step over, GDB asserts that a step is still
    in its line."""

    stop = staticmethod(bool)  # It gives False, with no line of Python that Ctrl-C could fail.


_held: dict[int, tuple[gdb.InferiorThread, int]] = {}  # With its PC, by inferior.
_replaced: tuple[gdb.Inferior, int, bytes] | None = None
_traps: list[_Trap] = []
_ignoring: list[tuple[gdb.Breakpoint, int]] = []
_entrance: _Entrance | None = None


def hold_at(pc: int) -> None:
    global _entrance
    _held.pop(gdb.selected_inferior().num, None)
    if pc:
        _held[gdb.selected_inferior().num] = gdb.selected_thread(), pc
        _entrance = _entrance or _Entrance("tsrt_enter_held", internal=True)


def notice_resumption(event: gdb.ContinueEvent) -> None:
    global _replaced
    inferior = gdb.selected_inferior()
    thread, pc = _held.get(inferior.num, (None, 0))
    if not thread or not thread.is_valid() or _traps:
        return
    # Anywhere else, it runs a function that the user has called.
    if thread != gdb.selected_thread() or gdb.newest_frame().pc() == pc:
        _replaced = inferior, pc, bytes(inferior.read_memory(pc, len(_JUMP_TO_ITSELF)))
        inferior.write_memory(pc, _JUMP_TO_ITSELF)
        _ignore_next_hit(pc)
        _traps.append(_Trap(f"*{pc:#x}", internal=True))


def end_resumption() -> None:
    _restore_code()
    _restore_ignore_counts()
    while _traps:
        _traps.pop().delete()

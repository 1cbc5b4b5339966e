"""Starts programs under the emulator, and keeps breakpoints off the host's launch stubs."""

from __future__ import annotations

import os
import re
import shlex

import lldb

from tilescope import _core
from tilescope.folders import FOLDER
from tilescope.lldb import session

LIBRARY = "libtilescope-emulator.so"
_LONGEST_STUB = 4096
_AVOIDED = "target.process.thread.step-avoid-regexp"
_HEADERS_FUNCTIONS = "^dim3::|^(cudaError(_t)? )?cuda[A-Z][A-Za-z]*<"

# The variables that were changed, with what the user's own settings had for them.
_replaced: dict[str, str | None] = {}
_earlier_run = 0


def set_variable(name: str, value: str | None) -> None:
    if value is None:
        session.attempt(f"settings remove target.env-vars {name}")
    else:
        session.run(f"settings append target.env-vars {shlex.quote(f'{name}={value}')}")


def choose(is_on: bool) -> None:
    global _earlier_run
    while _replaced:
        set_variable(*_replaced.popitem())
    if not is_on:
        return
    _earlier_run = session.process().GetUniqueID() if session.process().is_alive else 0
    own = session.setting("target.env-vars")
    for name, addition, comes_first in _core.emulator_variables(FOLDER):
        chosen = own.GetValueForKey(name)
        _replaced[name] = chosen.GetStringValue(1 << 16) if chosen.IsValid() else None
        parts = [_replaced[name] or os.environ.get(name), addition]
        set_variable(name, ":".join(filter(None, reversed(parts) if comes_first else parts)))


def is_chosen() -> bool:
    """Whether this run of the program, or the next, is under the emulator."""
    process = session.process()
    is_other = process.GetUniqueID() == _earlier_run or "core" in (process.GetPluginName() or "")
    return bool(_replaced) and not (process.is_alive and is_other)


def _is_in_stub(address: lldb.SBAddress) -> bool:
    function, target = address.GetFunction(), session.target()
    start, end = function.GetStartAddress(), function.GetEndAddress()
    if not function.IsValid() or end.GetFileAddress() - start.GetFileAddress() > _LONGEST_STUB:
        return False
    code = "\n".join(each.GetComment(target) for each in function.GetInstructions(target))
    return _core.is_launch_stub(function.GetName(), code)


def avoid_stubs() -> None:
    """nvcc gives each stub its kernel's name and lines."""
    seen = session.inferior().seen_locations
    for each in session.target().breakpoint_iter():
        for place in each:
            if (key := (each.GetID(), place.GetID())) not in seen:
                seen.add(key)
                if _is_in_stub(place.GetAddress()):
                    place.SetEnabled(False)


def is_at_stub(thread: lldb.SBThread) -> bool:
    """A breakpoint that was set since the last stop has had no chance to be taken off it."""
    is_hit = thread.GetStopReason() == lldb.eStopReasonBreakpoint
    return is_hit and _is_in_stub(thread.GetFrameAtIndex(0).GetPCAddress())


def keep_watchpoints_to_tiles() -> None:
    """All tiles take turns at one address for their shared memory. LLDB does not tell of a new
    watchpoint, but Tilescope is asked before any other tile is in place."""
    seen = session.inferior().seen_watchpoints
    for each in session.target().watchpoint_iter():
        if each.GetID() not in seen:
            seen.add(each.GetID())
            if own := _core.tile_condition(each.GetWatchAddress()):
                users = each.GetCondition()
                each.SetCondition(f"{own} && ({users})" if users else own)


def skip_launch_code() -> None:
    """Makes `step` pass over the launches in the host's innermost functions."""
    target, names = session.target(), []
    for frame in map(session.thread().GetFrameAtIndex, range(2)):
        function, seen = frame.GetFunction(), session.inferior().seen_functions
        if (
            not function.IsValid()
            or (start := function.GetStartAddress().GetLoadAddress(target)) in seen
        ):
            continue
        seen.add(start)
        calls = [e for e in function.GetInstructions(target) if "call" in e.GetMnemonic(target)]
        if not any("PushCallConfiguration" in each.GetComment(target) for each in calls):
            continue
        names.append(_HEADERS_FUNCTIONS)
        for operand in {each.GetOperands(target) for each in calls}:
            callee = operand.startswith("0x") and target.ResolveLoadAddress(int(operand, 16))
            if callee and _is_in_stub(callee):
                name = re.match(
                    r"(?:void )?((?:\(anonymous namespace\)|[\w:])*)", callee.function.name
                )
                names.append(f"^(void )?{re.sub('[()]', '.', name[1])}(<|$)" if name else "")
    if names:
        avoided = session.run(f"settings show {_AVOIDED}").partition(" = ")[2].strip()
        added = [each for each in dict.fromkeys(names) if each not in avoided]
        session.attempt(f"settings set {_AVOIDED} {'|'.join(filter(None, [avoided, *added]))}")

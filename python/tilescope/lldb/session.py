"""The debugger, its program, its commands and its output."""

from __future__ import annotations

import contextlib
import itertools
import re
from typing import Any, Callable, Iterator

import lldb

from tilescope import _core

debugger: lldb.SBDebugger = None
# The target of the stop that is being handled, which need not be the selected one.
stopped_target: lldb.SBTarget = None
_sinks: list[Callable[[str], object]] = []


def target() -> lldb.SBTarget:
    return debugger.GetSelectedTarget() if stopped_target is None else stopped_target


class Inferior:
    """What is known of one of LLDB's targets."""

    _numbers = itertools.count(1)

    def __init__(self) -> None:
        self.num = next(self._numbers)
        self.target: lldb.SBTarget | None = None  # What is set up before `file` is for that file.
        self.run = self.modules = 0
        self.handled_stop = -1
        self.is_exiting = False
        self.trap = 0  # Where a frozen thread is held.
        # What must be put back at the next stop.
        self.undo = contextlib.ExitStack()
        self.is_giving_reason = False
        self.seen_functions: set[int] = set()
        self.seen_watchpoints: set[int] = set()
        self.seen_locations: set[tuple[int, int]] = set()
        self.proxies: dict[int, str] = {}
        self.locations: dict[int, str] = {}
        # LLDB keeps one callback for a breakpoint, so a tile breakpoint's commands are kept here.
        self.commands: dict[int, list[str]] = {}


_inferiors: list[Inferior] = []


def inferior() -> Inferior:
    current = target()
    for each in _inferiors:
        if each.target is not None and each.target == current:
            return each
    if not _inferiors or _inferiors[-1].target is not None:
        _inferiors.append(Inferior())
    _inferiors[-1].target = current if current.IsValid() else None
    return _inferiors[-1]


def end_deleted_inferiors() -> None:
    for each in [e for e in _inferiors if e.target is not None and not e.target.IsValid()]:
        _inferiors.remove(each)
        _core.end_session(each.num)


def process() -> lldb.SBProcess:
    return target().GetProcess()


def thread() -> lldb.SBThread:
    selected = process().GetSelectedThread()
    if not selected.IsValid():
        raise ValueError("There is no program to look at. Start it with `run`.")
    return selected


def setting(name: str) -> Any:
    return debugger.GetSetting(name)


def require(error: lldb.SBError) -> None:
    if error.Fail():
        raise ValueError(error.GetCString())


def is_interrupted() -> bool:
    return _core.heard_ctrl_c() or bool(debugger.InterruptRequested())


def check_interrupt() -> None:
    if is_interrupted():
        raise KeyboardInterrupt


def attempt(command: str) -> lldb.SBCommandReturnObject:
    # Left alone, it would run in the frame that had the focus when the outer command began.
    frame = process().GetSelectedThread().GetSelectedFrame()
    context = lldb.SBExecutionContext(next(filter(None, (frame, process())), target()))
    result = lldb.SBCommandReturnObject()
    debugger.GetCommandInterpreter().HandleCommand(command, context, result, False)
    return result


def complaint(result: lldb.SBCommandReturnObject) -> str:
    return re.sub(r"(?m)^(\x1b\[[\d;]*m)*error: (\x1b\[0m)?", "", result.GetError() or "").strip()


def run(command: str) -> str:
    result = attempt(command)
    if not result.Succeeded():
        raise ValueError(complaint(result))
    return str(result.GetOutput() or "")


@contextlib.contextmanager
def waiting_for_stops() -> Iterator[None]:
    """At a terminal, a command that resumes the program would return at once."""
    was_async = debugger.GetAsync()
    debugger.SetAsync(False)
    try:
        yield
    finally:
        debugger.SetAsync(was_async)


@contextlib.contextmanager
def without_status_line() -> Iterator[None]:
    """LLDB 21 keeps the terminal's last row for itself, and redraws it at every stop."""
    was_shown = setting("show-statusline").GetBooleanValue()
    if was_shown:
        run("settings set show-statusline false")
    try:
        yield
    finally:
        if was_shown:
            run("settings set show-statusline true")


def write_to(file: lldb.SBFile, text: str) -> None:
    file.Write(text.encode("utf-8", "replace"))
    file.Flush()


def write_at_once(text: str) -> None:
    write_to(debugger.GetOutputFile(), text)


def write(text: str) -> None:
    if text:
        (_sinks[-1] if _sinks else write_at_once)(text)


@contextlib.contextmanager
def writing_to(sink: Callable[[str], object]) -> Iterator[None]:
    _sinks.append(sink)
    try:
        yield
    finally:
        _sinks.pop()

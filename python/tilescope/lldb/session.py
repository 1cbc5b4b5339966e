"""The debugger, its program, its commands and its output."""

from __future__ import annotations

import contextlib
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

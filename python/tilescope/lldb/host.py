"""LLDB as Tilescope's host. include/tilescope/host.h says what each method must do.

It has only the emulator for a target, so the methods that serve a GPU are absent.
"""

from __future__ import annotations

import os
import re
import sys
from typing import Tuple

import lldb

from tilescope import _core
from tilescope.lldb import expressions as lldb_expressions
from tilescope.lldb import session
from tilescope.lldb import symbols as lldb_symbols
from tilescope.lldb.breakpoints import Breakpoints
from tilescope.lldb.stops import Stops
from tilescope.lldb.values import Types, kind_of

Slot = Tuple[int, int, int, int]

_BREAKPOINT_VERBS = "clear|command|delete|disable|enable|list|modify|name|read|set|write"
_MOVERS = (
    *(
        f"process {verb} "
        for verb in ["attach", "connect", "continue", "detach", "kill", "launch", "signal"]
    ),
    *(f"thread {verb}" for verb in ["continue", "jump", "return", "step-", "until"]),
    *(
        "target create ",
        "target delete ",
        "target select ",
        "quit ",
        "_regexp-attach ",
        "_regexp-jump ",
    ),
)


def _doctors_answer(question: str) -> str | None:
    """`tile doctor` asks in GDB's words."""
    if question == "show version":
        return str(lldb.SBDebugger.GetVersionString())
    if question.startswith("python print('tilescope-python"):
        return "tilescope-python {}.{}".format(*sys.version_info)
    if question == "show directories":
        return "Source directories searched: $cwd"
    if question == "show substitute-path":
        rules = session.setting("target.source-map")
        pairs = (rules.GetItemAtIndex(index) for index in range(rules.GetSize()))
        ends = ([each.GetItemAtIndex(end).GetStringValue(4096) for end in (0, 1)] for each in pairs)
        return "".join(f"`{start}' -> `{end}'.\n" for start, end in ends)
    if question == "show environment":
        return "\n".join(session.target().GetEnvironment().GetEntries())
    return None


class Host(Stops, Breakpoints):
    def __init__(self) -> None:
        Stops.__init__(self)
        self._types = Types()

    def inferior(self) -> session.Inferior:
        return session.inferior()

    def classify(self, error: BaseException) -> type[BaseException]:
        """LLDB raises nothing, so each exception was raised here, with its kind."""
        return type(error)

    def forget_types(self) -> None:
        self._types.clear()

    def before_debug_state(self) -> None:
        self.adopt_commands()

    def stays_for_catches(self) -> bool:
        numbers = _core.should_proxy_stop()
        goes_on = [self.run_commands(each) for each in numbers or ()]
        return numbers is not None and not any(goes_on)

    def follow_pointer(self, expression: str) -> tuple[int, int, str | None, int]:
        pointer = lldb_expressions.evaluate_anywhere(expression)
        if kind_of(pointer.GetType()) != "pointer":
            raise _core.Unsupported(f"{expression} is not a pointer.")
        target, address = pointer.GetType().GetPointeeType(), pointer.GetValueAsUnsigned()
        handle = 0 if kind_of(target) == "opaque" else self._types.handle(target)
        program = session.target()
        is_alive = session.process().is_alive
        place = (program.ResolveLoadAddress if is_alive else program.ResolveFileAddress)(address)
        symbol = place.GetSymbol()
        if not symbol.IsValid():
            return handle, address, None, 0
        offset = place.GetFileAddress() - symbol.GetStartAddress().GetFileAddress()
        return handle, address, symbol.GetName(), offset

    def state(self) -> tuple[bool, bool, bool, bool, bool, int]:
        process = session.process()
        is_dump = "core" in (process.GetPluginName() or "")
        is_remote = process.IsValid() and session.target().GetPlatform().GetName() != "host"
        pid = process.GetProcessID()
        return process.is_alive, is_dump, is_remote, process.is_running, False, pid

    def screen(self) -> tuple[int, int, bool]:
        file = session.debugger.GetOutputFileHandle()
        if file is None or not file.isatty():
            return 0, 0, False
        columns, rows = os.get_terminal_size(file.fileno())
        return columns, rows, session.debugger.GetUseColor() and not os.environ.get("NO_COLOR")

    def write(self, text: str) -> None:
        session.write(text)

    def notice(self, text: str) -> None:
        if self.may_wait:
            session.write_to(session.debugger.GetErrorFile(), text + "\n")

    def execute(self, command: str, capture: bool) -> str | None:
        output = _doctors_answer(command)
        if output is None:
            output = session.run(command)
        if capture:
            return output
        session.write(output)
        return None

    def lend_terminal(self) -> None:
        if session.debugger.GetOutputFileHandle().fileno() != 1:
            raise ValueError("An editor drives this LLDB. Give it `tile` commands one by one.")

    def obey(self, line: str) -> None:
        if session.debugger.InterruptRequested():
            raise ValueError("LLDB stays interrupted. Leave with Ctrl-D, and come back.")
        # `break` is short for `breakpoint` here, which takes no location.
        line = re.sub(rf"^break\s+(?!({_BREAKPOINT_VERBS})\b)", "_regexp-break ", line)
        results = []
        if self.moves_program(line):
            self.move(lambda: results.append(session.attempt(line)))
        else:
            results.append(session.attempt(line))
        [result] = results
        _core.heard_ctrl_c()  # One that came too late is not for the panes.
        session.write_at_once(result.GetOutput() or "")
        if not result.Succeeded():
            raise ValueError(session.complaint(result))
        session.write_at_once(result.GetError() or "")

    def moves_program(self, command: str) -> bool:
        result = lldb.SBCommandReturnObject()
        session.debugger.GetCommandInterpreter().ResolveCommand(command, result)
        return result.Succeeded() and f"{result.GetOutput().strip()} ".startswith(_MOVERS)

    def complete(self, line: str) -> list[str]:
        matches = lldb.SBStringList()
        interpreter = session.debugger.GetCommandInterpreter()
        interpreter.HandleCompletion(line, len(line.encode()), 0, -1, matches)
        start = line[: line.rfind(" ") + 1]
        return [start + each.rstrip() for each in list(matches)[1:]]

    def focused(self) -> Slot | None:
        return _core.current_fiber()

    def save_focus(self) -> tuple[Slot | None, int, str | None, lldb.SBThread]:
        thread = session.thread()
        frame = thread.GetSelectedFrame()
        function = lldb_symbols.plain_name(frame.GetFunctionName())
        return self.focused(), frame.GetFrameID(), function, thread

    def forbid_calls(self) -> None:
        """Each evaluation has that among its options."""

    def allow_calls(self, thread: lldb.SBThread) -> None:
        pass

    def switch_to(self, slot: Slot) -> None:
        _core.switch_fiber(*slot)

    def switch_to_host(self, thread: lldb.SBThread) -> None:
        _core.switch_fiber()
        session.process().SetSelectedThread(thread)

    def selected_level(self) -> int:
        return int(session.thread().GetSelectedFrame().GetFrameID())

    def select_level(self, level: int) -> None:
        session.thread().SetSelectedFrame(level)

    def select_users_frame(self) -> None:
        """Only for a hazard or a catch that the host has met. Else the innermost stays selected."""
        frames = list(session.thread())
        stops = ("tsrt_stop_for_host_finding", "tilescope_bytes_changed")
        if not any(each.name in stops for each in frames[:4]):
            return
        for callee, frame in zip(frames, frames[1:]):
            path = frame.line_entry.file.fullpath
            is_glue = "__device_stub_" in f"{callee.name} {frame.name}"
            is_libc = (frame.module.file.basename or "").startswith("libc.so")
            if path and not (is_glue or is_libc or _core.is_cuda_header(path)):
                self.select_level(frame.idx)
                return

    def announce(self, quietly: bool, moved: bool) -> None:
        if self.is_in_hook or not session.process().is_stopped:  # LLDB is about to show it.
            return
        shown = session.run("frame select")  # It also tells an editor.
        if not quietly:
            session.write(shown)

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
from tilescope.lldb import locations as lldb_locations
from tilescope.lldb import session
from tilescope.lldb import symbols as lldb_symbols
from tilescope.lldb.breakpoints import Breakpoints
from tilescope.lldb.stops import Stops
from tilescope.lldb.symbols import Frame, path_of
from tilescope.lldb.values import Types, bytes_of, kind_of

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


class _Loan:
    """The user's focus, kept while views visit other threads."""

    def __init__(self) -> None:
        self.slot = _core.current_fiber()
        self._thread = session.thread()
        frame = self._thread.GetSelectedFrame()
        self.function = lldb_symbols.plain_name(frame.GetFunctionName())
        self._level: int = frame.GetFrameID()
        self._visiting = self.slot
        self._has_left = False

    def visit(self, slot: Slot | None) -> lldb.SBThread:
        if slot != self._visiting:
            self._visiting, self._has_left = (-1, -1, -1, -1), True
            _core.switch_fiber(*slot or ())
            self._visiting = slot
            if slot is None:
                session.process().SetSelectedThread(self._thread)
        return session.thread()

    def repay(self) -> None:
        if self._has_left:
            self.visit(self.slot).SetSelectedFrame(self._level)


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
        Breakpoints.__init__(self)
        self._loan: _Loan | None = None
        self._types = Types()

    def before_debug_state(self) -> None:
        self.adopt_commands()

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

    def locals(self) -> list[str]:
        variables = session.thread().GetSelectedFrame().GetVariables(True, True, False, True)
        return [each.GetName() for each in variables if each.GetName()]

    def focused(self) -> Slot | None:
        return self._loan.slot if self._loan else _core.current_fiber()

    def selected_function(self) -> str | None:
        return self._borrow().function

    def focus(self, slot: Slot | None) -> None:
        self._borrow().visit(slot).SetSelectedFrame(0)
        self._loan = None

    def _borrow(self) -> _Loan:
        self._loan = self._loan or _Loan()
        return self._loan

    def _frame(self, slot: Slot, level: int) -> lldb.SBFrame:
        session.check_interrupt()
        return self._borrow().visit(slot).GetFrameAtIndex(level)

    def restore_focus(self) -> None:
        self._types.clear()
        loan, self._loan = self._loan, None
        if loan:
            loan.repay()

    def frames(self, slot: Slot) -> list[Frame]:
        frames, depth = [], 0
        for frame in self._frame(slot, 0).GetThread():
            frames.append(lldb_symbols.frame_of(frame, depth))
            depth += not frame.IsInlined()
        return frames

    def is_local(self, slot: Slot, level: int, name: str) -> bool:
        return lldb_expressions.local_variable(self._frame(slot, level), name) is not None

    def variable(
        self, slot: Slot, level: int, name: str, with_location: bool
    ) -> tuple[int, str, bool, bool, int]:
        frame = self._frame(slot, level)
        value = lldb_expressions.variable(frame, name)
        if value is None:
            raise LookupError(f"{name} is not a variable")
        address = value.GetLoadAddress()
        has_address = address != lldb.LLDB_INVALID_ADDRESS
        account = lldb_expressions.account(frame, value)
        is_constant = not has_address and "DW_OP" not in account and value.GetError().Success()
        return self._types.handle(value.GetType()), account, is_constant, has_address, address

    def check(self, slot: Slot, level: int, expression: str) -> None:
        lldb_expressions.evaluate(self._frame(slot, level), expression)

    def evaluate(self, slot: Slot, level: int, expression: str) -> tuple[int, bytes | str]:
        value = lldb_expressions.evaluate(self._frame(slot, level), expression)
        if kind_of(value.GetType()) == "opaque":
            return 0, value.GetValue() or value.GetSummary() or value.GetTypeName()
        return self._types.handle(value.GetType()), bytes_of(value)

    def type(self, handle: int) -> tuple[object, ...]:
        return self._types.describe(handle)

    def pointee(self, handle: int) -> int:
        return self._types.pointee(handle)

    def describe(self, pc: int) -> list[Frame]:
        if pc:
            return lldb_symbols.frames_at(pc)
        return [lldb_symbols.frame_of(session.thread().GetSelectedFrame(), 0)]

    def demangle(self, symbol: str) -> str:
        return lldb_symbols.demangle(symbol)

    def source_path(self, file: str) -> str:
        return lldb_symbols.source_path(file)

    def cursor(self) -> str:
        return lldb_locations.cursor()

    def resolve(self, location: str) -> list[int]:
        return [each.GetLoadAddress(session.target()) for each in lldb_locations.places(location)]

    def decode(self, location: str) -> list[Frame]:
        return [
            (
                each.GetFunction().GetMangledName() or each.GetFunction().GetName(),
                path_of(each.GetLineEntry().GetFileSpec()) or None,
                each.GetLineEntry().GetLine(),
                each.GetLoadAddress(session.target())
                if session.process().is_alive
                else each.file_addr,
                0,
            )
            for each in lldb_locations.places(location)
        ]

    def program_files(self) -> list[str]:
        paths = (path_of(each.GetFileSpec()) for each in session.target().module_iter())
        return [path for path in paths if os.path.isfile(path)]

    def announce(self, quietly: bool, moved: bool) -> None:
        if self.is_in_hook or not session.process().is_stopped:  # LLDB is about to show it.
            return
        shown = session.run("frame select")  # It also tells an editor.
        if not quietly:
            session.write(shown)

"""Registers the `tile` commands with LLDB, and passes its events on."""

from __future__ import annotations

import contextlib
import re
import traceback
from typing import Iterator

import lldb

from tilescope import _core, reports
from tilescope.lldb import emulation, session
from tilescope.lldb import printers as lldb_printers
from tilescope.lldb import stops as lldb_stops
from tilescope.lldb.symbols_host import SymbolsHost

# LLDB gives a command that takes its line unparsed one kind of completion for all its words.
_COMPLETERS = {"symbol": "variable-path", "location": "source-file", "file": "disk-file"}


class _ScriptingHost(SymbolsHost):
    """What include/tilescope/scripting.h asks for."""

    def set_result(self, name: str, value: str | int | None) -> None:
        """LLDB's scripts cannot branch. They use Python, which has the whole report."""

    def show_setting(self, name: str, value: str) -> None:
        """LLDB's own settings cannot be added to, so there is no copy to keep."""
        if name == "emulate":
            emulation.choose(value == "on")

    def capture(self, command: str) -> str:
        session.check_interrupt()
        self.forget_registers()
        try:
            with session.waiting_for_stops():
                output = session.run(command)
        finally:
            self.forget_registers()
            self.catch_up()
        return re.sub(r"(?m)^(\(.*\) )\$\d+ = ", r"\1", output).rstrip("\n")


_host = _ScriptingHost()
_registered: set[int] = set()
_helps: dict[str, str] = {}


@contextlib.contextmanager
def _in_core() -> Iterator[None]:
    with _host.entered():
        if session.target().IsValid():
            lldb_stops.ensure_hook(session.target())
        _host.catch_up()
        yield


class Command:
    """A class is made from this for each command, because LLDB tells none its name."""

    name = ""

    def __init__(self, debugger: lldb.SBDebugger, namespace: object) -> None:
        self._debugger = lldb.SBDebugger.FindDebuggerWithID(debugger.GetID())

    def get_short_help(self) -> str:
        return _helps[self.name].partition("\n")[0]

    def get_long_help(self) -> str:
        return _helps[self.name].partition("\n")[2]

    def get_repeat_command(self, line: str) -> str | None:
        return "" if self.name == "console" else None

    def __call__(
        self, _: object, arguments: str, context: object, result: lldb.SBCommandReturnObject
    ) -> None:
        session.debugger = self._debugger
        # The console draws its own screen, so nothing may wait for its end.
        output: list[str] = []
        sink = session.write_at_once if self.name == "console" else output.append
        failure = None
        try:
            with session.writing_to(sink), _in_core():
                if self.name == "console":
                    # Once LLDB has heard Ctrl-C, it fails all else until this command returns.
                    with session.without_status_line():
                        _core.listening(_core.run, self.name, arguments.strip())
                else:
                    _core.run(self.name, arguments.strip())
        except (_core.Error, ValueError) as error:
            failure = str(error)
        except KeyboardInterrupt:
            failure = "Interrupted."
        if output:
            result.Print("".join(output))
        if failure:
            result.SetError(failure)
        else:
            result.SetStatus(lldb.eReturnStatusSuccessFinishResult)


class StopHook:
    def __init__(self, target: lldb.SBTarget, arguments: object, namespace: object) -> None:
        pass

    def handle_stop(self, context: lldb.SBExecutionContext, stream: lldb.SBStream) -> bool:
        """LLDB 19 crashes if this raises, because it then frees the stream twice."""
        try:
            session.debugger = context.GetTarget().GetDebugger()
            return _host.hook(context.GetTarget(), stream.Print)
        except BaseException:
            if not session.debugger.InterruptRequested():  # LLDB then fails every command.
                stream.Print(traceback.format_exc())
        return True


def tile_breakpoint(frame: lldb.SBFrame, place: lldb.SBBreakpointLocation, _: object) -> bool:
    thread, number = frame.GetThread(), place.GetBreakpoint().GetID()
    with _host.entered(thread.GetProcess().GetTarget()):
        thread.GetProcess().SetSelectedThread(thread)
        if not _core.should_stop(number):
            return False
        if number not in session.inferior().commands:
            return True
        _host.catch_up()
        return not _host.run_commands(number)


def proxy(frame: lldb.SBFrame, place: lldb.SBBreakpointLocation, _: object) -> bool:
    thread = frame.GetThread()
    with _host.entered(thread.GetProcess().GetTarget()):
        thread.GetProcess().SetSelectedThread(thread)
        _core.reach_location(session.inferior().proxies[place.GetBreakpoint().GetID()])
    return False


def _add_command(name: str) -> None:
    kind, _, _ = _core.complete(name, "x")
    completion = f"--completion-type {_COMPLETERS[kind]}" if kind in _COMPLETERS else ""
    class_name = f"Command_{name.replace('-', '_')}"
    globals()[class_name] = type(class_name, (Command,), {"name": name})
    session.run(
        f"command script add --overwrite --synchronicity current {completion} "
        f"--class {__name__}.{class_name} tile {name}"
    )


def register(debugger: lldb.SBDebugger) -> None:
    session.debugger = lldb.SBDebugger.FindDebuggerWithID(debugger.GetID())
    if debugger.GetID() in _registered:
        return
    _registered.add(debugger.GetID())
    _core.attach(_host)
    reports.around_commands = _in_core
    overview, names, helps = _core.commands()
    _helps.update(zip(names, helps))
    summary, _, details = overview.replace('"', "'").partition("\n")
    session.run(
        f'command container add --overwrite --help "{summary}" --long-help "{details}" tile'
    )
    for name in names:
        _add_command(name)
    lldb_printers.register(debugger)
    lldb_stops.install_hooks()

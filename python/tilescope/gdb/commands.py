"""Registers the `tile` commands with GDB, and passes its events on."""

from __future__ import annotations

from functools import partial

import gdb

from tilescope import _core
from tilescope.gdb import agent as gdb_agent
from tilescope.gdb import emulator as gdb_emulator
from tilescope.gdb import holding
from tilescope.gdb.printers import Lookup
from tilescope.gdb.scripting import ScriptingHost, untraced

_COMPLETERS: dict[str, int] = {
    "symbol": gdb.COMPLETE_EXPRESSION,
    "location": gdb.COMPLETE_LOCATION,
    "file": gdb.COMPLETE_FILENAME,
}

_host = ScriptingHost()


def _run(name: str, arguments: str, from_tty: bool) -> None:
    _host.from_tty = from_tty
    try:
        with untraced():
            _core.run(name, arguments)
    except _core.Error as error:
        raise gdb.GdbError(str(error)) from None


class _Prefix(gdb.Command):
    def __init__(self, help_text: str) -> None:
        self.__doc__ = help_text
        super().__init__("tile", gdb.COMMAND_DATA, gdb.COMPLETE_NONE, True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument.strip():
            _run(argument.split()[0], "", from_tty)
        else:
            gdb.execute("help tile")


class _Command(gdb.Command):
    def __init__(self, name: str, help_text: str) -> None:
        self.__doc__ = help_text
        self._name = name
        super().__init__(f"tile {name}", gdb.COMMAND_DATA)

    def invoke(self, argument: str, from_tty: bool) -> None:
        _run(self._name, argument, from_tty)

    def complete(self, text: str, word: str | None) -> int | list[str]:
        kind, last_word, words = _core.complete(self._name, text)
        if kind in _COMPLETERS:
            return _COMPLETERS[kind]
        # GDB's word may begin after a dash, and it replaces only that much.
        return [each[len(last_word) - len(word or "") :] for each in words]


def _notice_detach(call: gdb.InferiorCallEvent) -> None:
    # Detaching begins with this call, which resumes the GPU long before the `exited` event.
    if "cudbgApiDetach" in gdb.format_address(int(call.address)):
        _core.notify("detaching")


def _notice_code(event: gdb.NewObjFileEvent) -> None:
    gdb_emulator.notice_code(event.new_objfile)
    if hasattr(gdb, "cuda"):
        gdb_agent.notice_code(event.new_objfile)
    with _host.renewing_proxies():
        _core.notify("code")


def _notice_exit(event: gdb.ExitedEvent) -> None:
    holding.end_resumption()
    gdb_emulator.stubs.forget()
    with _host.renewing_proxies():
        _core.notify("gone" if hasattr(event, "exit_code") else "dropped", event.inferior.num)


def _notice_removal(event: gdb.InferiorDeletedEvent) -> None:
    _core.end_session(event.inferior.num)


def _notice_thread(event: gdb.ThreadEvent) -> None:
    thread = event.inferior_thread
    numbers = [each.number for each in gdb.breakpoints()]
    _core.note_process(thread.inferior.num, thread.ptid[0], numbers)


def _notice_addresses(changed: gdb.Breakpoint) -> None:
    if gdb.selected_inferior().pid:
        _core.note_addresses(changed.number, [place.address for place in changed.locations])


def _register() -> None:
    _core.attach(_host)
    overview, names, helps = _core.commands()
    _Prefix(overview)
    for name, help_text in zip(names, helps):
        _Command(name, help_text)
    _host.register()
    gdb.pretty_printers.append(Lookup())
    for objfile in gdb.objfiles():
        gdb_emulator.notice_code(objfile)
    handlers = {
        "new_objfile": _notice_code,
        "stop": _host.notice_stop,
        "exited": _notice_exit,
        "breakpoint_created": gdb_emulator.notice_breakpoint,
        "cont": holding.notice_resumption,
        "memory_changed": gdb_emulator.notice_write,
        "inferior_deleted": _notice_removal,
    }
    for event, handler in handlers.items():
        getattr(gdb.events, event).connect(partial(_core.shielded, handler))
    if hasattr(gdb, "cuda"):
        gdb.events.new_thread.connect(_notice_thread)
        gdb.events.breakpoint_created.connect(_notice_addresses)
        gdb.events.breakpoint_modified.connect(_notice_addresses)
        gdb.events.stop.connect(_host.notice_proxy_stop)
        gdb.events.cont.connect(_host.notice_resumption)
        gdb.events.breakpoint_created.connect(_host.notice_change)
        gdb.events.breakpoint_modified.connect(_host.notice_change)
        gdb.events.breakpoint_deleted.connect(_host.notice_deletion)
    gdb.events.stop.connect(partial(_core.notify, "stopped"))
    if hasattr(gdb, "cuda"):
        gdb.events.cont.connect(partial(_core.shielded, gdb_agent.notice_resumption))
        gdb.events.inferior_call.connect(_notice_detach)
        gdb.events.free_objfile.connect(_host.notice_unloading)


_register()

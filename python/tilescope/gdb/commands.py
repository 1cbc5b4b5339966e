"""Registers the `tile` commands with GDB, and passes its events on."""

from __future__ import annotations

from functools import partial
from typing import Callable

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


def _connect(event: str, *handlers: Callable[..., object]) -> None:
    """Ctrl-C would otherwise fail a handler at any line, and the event would be lost."""
    for handler in handlers:
        getattr(gdb.events, event).connect(partial(_core.shielded, handler))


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
        _connect(event, handler)
    if hasattr(gdb, "cuda"):
        _connect("new_thread", _notice_thread)
        _connect("breakpoint_created", _notice_addresses, _host.notice_change)
        _connect("breakpoint_modified", _notice_addresses, _host.notice_change)
        _connect("breakpoint_deleted", _host.notice_deletion)
        _connect("stop", _host.notice_proxy_stop)
        _connect("cont", _host.notice_resumption, gdb_agent.notice_resumption)
        _connect("inferior_call", _notice_detach)
        _connect("free_objfile", _host.notice_unloading)
    gdb.events.stop.connect(partial(_core.notify, "stopped"))


_register()

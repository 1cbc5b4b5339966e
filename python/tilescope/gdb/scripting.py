"""GDB's side of scripts: `set tile`, `$tile()`, and what include/tilescope/scripting.h asks for."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import sys
from typing import Iterator

import gdb

from tilescope import _core, reports
from tilescope.gdb import breakpoints as gdb_breakpoints
from tilescope.gdb import emulator as gdb_emulator
from tilescope.gdb.parameters import temporarily
from tilescope.gdb.symbols import SymbolsHost

_MOVERS = (
    "advance attach continue core-file detach disconnect exec-file file finish inferior interrupt "
    "jump kill next nexti quit return reverse-continue reverse-finish reverse-next reverse-nexti "
    "reverse-step reverse-stepi run signal start starti step stepi target until"
)


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """`set trace-commands on` would echo the host's own commands into the output that it reads."""
    with contextlib.ExitStack() as undo:
        if gdb.parameter("trace-commands"):
            undo.callback(gdb.set_parameter, "trace-commands", True)
            gdb.execute("set trace-commands off", to_string=True)
        yield


def _change(setting: str) -> None:
    try:
        _core.run("set", f"-- {setting}")
    except _core.Error as error:
        raise gdb.GdbError(str(error)) from None


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """GDB swallows a Ctrl-C that lands in a pretty-printer or in other Python code."""
    heard, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    earlier = signal.set_wakeup_fd(alarm)
    try:
        yield
    finally:
        signal.set_wakeup_fd(earlier)
        os.close(alarm)
        with open(heard, "rb", buffering=0) as signals:
            if signal.SIGINT in (signals.read() or b""):
                raise KeyboardInterrupt


def _output_of(command: str) -> str:
    earlier = getattr(sys, "last_value", None)
    try:
        return str(gdb.execute(command, to_string=True))
    except gdb.error:
        # The `python` command turns any exception into one vague error.
        cause = getattr(sys, "last_value", None)
        if cause is earlier:
            raise
        raise gdb.GdbError(f"{type(cause).__name__}: {cause}") from None


def _help(command: str) -> str | None:
    """It is the same for a command's every alias and abbreviation."""
    with contextlib.suppress(gdb.error):
        return str(gdb.execute(f"help {command}", to_string=True))
    return None


class _Setting(gdb.Parameter):
    def __init__(self, name: str, value: str, words: str | None, summary: str, more: str) -> None:
        self.__doc__, self.set_doc, self.show_doc = more, f"Set {summary}.", f"Show {summary}."
        kind = (gdb.PARAM_ENUM, words.split()) if words else (gdb.PARAM_STRING_NOESCAPE,)
        super().__init__(f"tile {name}", gdb.COMMAND_DATA, *kind)
        self._name = name
        self.accept(value)

    def accept(self, value: str) -> None:
        self.value = self._accepted = value

    def get_set_string(self) -> str:
        wanted, self.value = self.value, self._accepted
        if not wanted:
            raise gdb.GdbError(f"A value is missing. `help set tile {self._name}` explains it.")
        _change(f"{self._name} {wanted}")
        return ""

    def get_show_string(self, value: str) -> str:
        return f"Tilescope's {self._name} setting is {value}."


class _SettingsPrefix(gdb.Command):
    def __init__(self, verb: str) -> None:
        self.__doc__ = f"{verb.capitalize()} Tilescope's settings."
        super().__init__(f"{verb} tile", gdb.COMMAND_DATA, gdb.COMPLETE_NONE, True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        # Kernels often have an array called tile, which `set tile[0] = 1` used to reach.
        if argument and not argument[0].isalpha():
            raise gdb.GdbError("`set tile` is for settings. Assign to a variable with `set var`.")
        _change(argument)


class _TileFunction(gdb.Function):
    __doc__ = (
        "Run a tile command, and give one number or string of its JSON.\n"
        "Usage: $tile(COMMAND [, PATH])\n\n"
        'PATH is like "summary[0].max" or "findings.length". Without it, an assertion\n'
        "gives true or false, and a command that moves a tile gives its outcome."
    )

    def invoke(self, *arguments: gdb.Value) -> int | float | str:
        kinds = {each.type.strip_typedefs().code for each in arguments}
        if len(arguments) not in (1, 2) or kinds - {gdb.TYPE_CODE_ARRAY}:
            raise gdb.GdbError('$tile takes one or two strings: $tile("focus", "line").')
        command, *path = (each.string("utf-8").rstrip("\0") for each in arguments)
        try:
            report, _ = reports.query(command)
            return _core.pick(report, "".join(path))
        except _core.Error as error:
            raise gdb.GdbError(str(error)) from None


class ScriptingHost(SymbolsHost):
    def register(self) -> None:
        # In the C locale, which batch jobs often have, GDB would refuse any command with an accent.
        if gdb.parameter("host-charset") == "auto" and gdb.host_charset() == "ANSI_X3.4-1968":
            with contextlib.suppress(gdb.error):  # A minimal glibc has no converters.
                gdb.set_parameter("host-charset", "UTF-8")
        reports.around_commands = untraced
        _TileFunction("tile")
        _SettingsPrefix("set")
        _SettingsPrefix("show")
        self._settings = {each[0]: _Setting(*each) for each in _core.settings()}
        self.set_result("failures", 0)

    def set_result(self, name: str, value: str | int | None) -> None:
        gdb.set_convenience_variable(f"tile_{name}", value)

    def show_setting(self, name: str, value: str) -> None:
        if name == "emulate":
            gdb_emulator.choose(value == "on")
        self._settings[name].accept(value)

    def moves_program(self, command: str) -> bool:
        word = re.match(r"[\w.-]+", command)
        about = _help(word[0]) if word else None
        return about is not None and any(about == _help(each) for each in _MOVERS.split())

    def capture(self, command: str) -> str:
        # `output` is `print` without the value history, but takes none of its options.
        command = re.sub(r"^(?:p|print|inspect)(?=(?:/\w+)?\s+[^\s-])", "output", command)
        level = self.selected_level()
        with contextlib.ExitStack() as undo:
            undo.enter_context(temporarily("may-call-functions", False))
            # GDB announces a new frame past any capture.
            undo.enter_context(temporarily("suppress-cli-notifications", True))
            undo.enter_context(_interruptible())
            text = _output_of(command)
        if not text and level != self.selected_level():
            text = str(gdb.execute("frame", to_string=True))
        return re.sub(r"(?m)^\$\d+ = ", "", text).rstrip("\n")

    def adjustments(self, number: int) -> tuple[bool, str | None, str | None]:
        found = gdb_breakpoints.numbered(number)
        places = [place.source for place in found.locations if place.source]
        explicit = re.fullmatch(r"-source '?(.*?)'? -line (\d+)", found.location or "")
        file, line = explicit.groups() if explicit else places[0] if places else (None, 0)
        return found.enabled, found.commands, file and f"'{file}':{line}"

    def adjust(self, number: int, is_enabled: bool, commands: str) -> None:
        found = gdb_breakpoints.numbered(number)
        found.enabled = bool(is_enabled)
        if commands:
            found.commands = commands

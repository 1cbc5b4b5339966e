"""GDB as Tilescope's host. include/tilescope/host.h says what each method must do."""

from __future__ import annotations

import contextlib
import os
import re

import gdb

from tilescope import _core
from tilescope.gdb import breakpoints as gdb_breakpoints
from tilescope.gdb.emulator import Cpu
from tilescope.gdb.errors import classify
from tilescope.gdb.focus import Focus
from tilescope.gdb.launching import Launching
from tilescope.gdb.output import run_quietly, speaks_mi
from tilescope.gdb.parameters import temporarily
from tilescope.gdb.values import Types


class Host(Cpu, Focus, Launching, gdb_breakpoints.Breakpoints):
    # Not a method, whose first line Ctrl-C could fail: every entry begins with it.
    inferior = gdb.selected_inferior
    classify = staticmethod(classify)

    def __init__(self) -> None:
        self.from_tty = False
        self._types = Types()
        gdb_breakpoints.Breakpoints.__init__(self)
        Launching.__init__(self)
        self._symtabs: dict[str, gdb.Symtab] = {}

    def state(self) -> tuple[bool, bool, bool, bool, bool, int]:
        inferior, thread = gdb.selected_inferior(), gdb.selected_thread()
        connection = inferior.connection.type if inferior.connection else ""
        has_devices = hasattr(gdb, "cuda") and thread is not None and bool(gdb.cuda.devices())
        is_running = thread is not None and thread.is_running() and not gdb_breakpoints.is_deciding
        is_dump, is_remote = "core" in connection, "remote" in connection
        return thread is not None, is_dump, is_remote, is_running, has_devices, inferior.pid

    def screen(self) -> tuple[int, int, bool]:
        colours = self.from_tty and os.isatty(1) and gdb.parameter("style enabled")
        has_colour = colours and not os.environ.get("NO_COLOR")
        return gdb.parameter("width") or 0, gdb.parameter("height") or 0, bool(has_colour)

    def write(self, text: str) -> None:
        # The pager counts bytes, so it would take a line with a sparkline for several.
        width = None if text.isascii() else gdb.parameter("width")
        if width:
            gdb.execute("set width unlimited")
        try:
            gdb.write(text)
        finally:
            if width:
                gdb.execute(f"set width {width}")

    def notice(self, text: str) -> None:
        gdb.write(text + "\n", gdb.STDERR)
        gdb.flush(gdb.STDERR)

    def execute(self, command: str, capture: bool) -> str | None:
        output: str | None = gdb.execute(command, to_string=bool(capture))
        return output

    def forward_interrupt(self) -> None:
        # GDB looks for one after each read of memory.
        with contextlib.suppress(gdb.error):
            gdb.selected_inferior().read_memory(gdb.newest_frame().pc(), 1)

    def lend_terminal(self) -> None:
        if speaks_mi():
            raise ValueError("An editor drives this GDB. Give it `tile` commands one by one.")
        with contextlib.suppress(gdb.error):  # Some builds have no TUI.
            if "not active" not in gdb.execute("info win", to_string=True):
                raise ValueError("The TUI has the screen. Use `tui disable`, then `tile console`.")
        # Else an empty line at GDB's prompt would open the console again.
        gdb.Command.__new__(gdb.Command).dont_repeat()

    def obey(self, line: str) -> None:
        if line.endswith("&") and not line.startswith(("!", "sh")):
            raise ValueError("The console would miss the stop. Leave out the &.")
        from_tty = self.from_tty
        try:
            # Through `with`, commands such as `define` read their bodies from the terminal.
            gdb.execute(f"with pagination off -- {line}", from_tty=True)
        finally:
            self.from_tty = from_tty
            gdb.flush()

    def complete(self, line: str) -> list[str]:
        lines = gdb.execute(f"complete {line}", to_string=True).splitlines()
        return [each for each in lines if "*** List may be truncated" not in each]

    def follow_pointer(self, expression: str) -> tuple[int, int, str | None, int]:
        with temporarily("may-call-functions", False):
            pointer = gdb.parse_and_eval(expression)
        if pointer.type.strip_typedefs().code != gdb.TYPE_CODE_PTR:
            raise _core.Unsupported(f"{expression} is not a pointer.")
        target, address = pointer.type.strip_typedefs().target().strip_typedefs(), int(pointer)
        is_known = target.code not in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_ERROR)
        handle = self._types.handle(target) if is_known else 0
        name = re.search(r" <(.+?)(?:\+(\d+))?(?: (?:at|in) .*)?>$", gdb.format_address(address))
        return (handle, address, name[1], int(name[2] or 0)) if name else (handle, address, None, 0)

    def forget_types(self) -> None:
        self._types.clear()

    def step_quietly(self) -> None:
        with contextlib.ExitStack() as undo:
            undo.enter_context(temporarily("cuda step_divergent_lanes", False))
            undo.enter_context(self.all_disabled())
            run_quietly("stepi")

    def announce(self, quietly: bool, moved: bool) -> None:
        self.delete_spent()
        # GDB sees no change of thread or frame, but `up` tells front ends even when it stays.
        run_quietly("up 0")
        # MI shows the frame along with that news.
        gdb.execute("frame", to_string=bool(quietly) or speaks_mi())
        if moved and not quietly:
            gdb.execute("display")

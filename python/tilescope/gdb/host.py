"""GDB as Tilescope's host. include/tilescope/host.h says what each method must do."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from typing import Optional, Tuple

import gdb

from tilescope import _core
from tilescope.gdb import breakpoints as gdb_breakpoints
from tilescope.gdb import focus as gdb_focus
from tilescope.gdb import locations as gdb_locations
from tilescope.gdb import running as gdb_running
from tilescope.gdb.emulator import Cpu
from tilescope.gdb.focus import Slot
from tilescope.gdb.output import run_quietly, speaks_mi
from tilescope.gdb.parameters import temporarily
from tilescope.gdb.values import Types, bytes_of, kind_of

Frame = Tuple[Optional[str], Optional[str], int, int, int]

_RAW_DWARF = "maintenance with dwarf always-disassemble on --"


def _symtab_named(file: str) -> gdb.Symtab:
    try:
        return gdb.decode_line(f"'{file}':1")[1][0].symtab
    except gdb.error:  # From version 16 on, GDB refuses a line that lies before a function.
        line = max(each["line"] for each in gdb.execute_mi("-symbol-list-lines", file)["lines"])
        return gdb.decode_line(f"'{file}':{line}")[1][0].symtab


@functools.lru_cache(maxsize=None)
def _is_before_13_1() -> bool:
    version = re.search(r"cuda-gdb (\d+)\.(\d+)", gdb.execute("show version", to_string=True))
    return version is not None and (int(version[1]), int(version[2])) < (13, 1)


def _is_in_register(name: str) -> bool:
    with contextlib.suppress(gdb.error):
        symbol, value = gdb.lookup_symbol(name)[0], gdb.parse_and_eval(name)
        is_computed = symbol is not None and symbol.addr_class == gdb.SYMBOL_LOC_COMPUTED
        return is_computed and not value.is_optimized_out and value.address is None
    return False


class _GpuHistory:
    """Which breakpoints have been in GPU code. GDB forgets that when the program ends."""

    UNKNOWN, NEVER_ON_GPU, WAS_ON_GPU = range(3)

    def __init__(self) -> None:
        self.by_number: dict[int, int] = {}
        self._pid = 0
        if not hasattr(gdb, "cuda"):
            return
        gdb.events.new_thread.connect(self._notice_run)
        gdb.events.breakpoint_created.connect(self._notice_places)
        gdb.events.breakpoint_modified.connect(self._notice_places)

    def _notice_run(self, event: gdb.ThreadEvent) -> None:
        if event.inferior_thread.ptid[0] != self._pid:
            self._pid = event.inferior_thread.ptid[0]
            self.by_number = {each.number: self.NEVER_ON_GPU for each in gdb.breakpoints()}

    def _notice_places(self, changed: gdb.Breakpoint) -> None:
        if gdb.selected_inferior().pid and self.by_number.get(changed.number) != self.WAS_ON_GPU:
            on_gpu = any(_core.is_gpu_code(place.address) for place in changed.locations)
            self.by_number[changed.number] = self.WAS_ON_GPU if on_gpu else self.NEVER_ON_GPU


class Host(Cpu, gdb_breakpoints.Breakpoints):
    def __init__(self) -> None:
        self.from_tty = False
        self._loan: gdb_focus.Loan | None = None
        self._types = Types()
        gdb_breakpoints.Breakpoints.__init__(self)
        self._history = _GpuHistory()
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

    def locals(self) -> list[str]:
        names, block = [], gdb.selected_frame().block()
        while block and not block.is_static:
            names += [each.name for each in block if each.is_variable or each.is_argument]
            block = None if block.function else block.superblock
        return names

    def focused(self) -> Slot | None:
        return self._loan.slot if self._loan else gdb_focus.current_slot()

    def selected_function(self) -> str | None:
        return self._borrow().function

    def focus(self, slot: Slot | None) -> None:
        loan = self._borrow()
        loan.visit(slot, 0)
        loan.forgive()
        self._loan = None
        if slot is None and self.is_emulated():
            gdb_focus.select_users_frame()

    def _borrow(self) -> gdb_focus.Loan:
        if not self._loan:
            self._loan = gdb_focus.Loan()
            # An expression must not run the program.
            gdb.set_parameter("may-call-functions", False)
        return self._loan

    def restore_focus(self) -> None:
        self._types.clear()
        _core.shielded(self._repay)

    def _repay(self) -> None:
        loan, self._loan = self._loan, None
        if loan:
            loan.repay()

    def _frame(self, function: str | None, line: gdb.Symtab_and_line, pc: int, depth: int) -> Frame:
        symtab = line.symtab
        if symtab:
            self._symtabs[symtab.filename] = symtab
        return function, symtab.filename if symtab else None, line.line, pc, depth

    def frames(self, slot: Slot) -> list[Frame]:
        self._borrow().visit(slot, 0)
        frames, frame, depth = [], gdb.newest_frame(), 0
        with contextlib.suppress(gdb.error):  # What was unwound before a failure is still true.
            while frame:
                frames.append(self._frame(frame.name(), frame.find_sal(), frame.pc(), depth))
                depth += frame.type() != gdb.INLINE_FRAME
                frame = frame.older()
        return frames

    def kernel_number(self, slot: Slot) -> int:
        self._borrow().visit(slot, 0)
        return int(gdb.execute("cuda kernel", to_string=True).split()[1])

    def _symbol(self, slot: Slot, level: int, name: str) -> gdb.Symbol | None:
        self._borrow().visit(slot, level)
        return gdb.lookup_symbol(name, gdb.selected_frame().block())[0]

    def is_local(self, slot: Slot, level: int, name: str) -> bool:
        self._borrow().visit(slot, level)
        block = gdb.selected_frame().block()
        while not any(symbol.name == name for symbol in block):
            if block.function or not block.superblock:
                return False
            block = block.superblock
        return True

    def variable(
        self, slot: Slot, level: int, name: str, with_location: bool
    ) -> tuple[int, str, bool, bool, int]:
        symbol = self._symbol(slot, level, name)
        if symbol is None or not (symbol.is_variable or symbol.is_argument or symbol.is_constant):
            raise LookupError(f"{name} is not a variable")
        is_constant = symbol.addr_class in (gdb.SYMBOL_LOC_CONST, gdb.SYMBOL_LOC_CONST_BYTES)
        handle = self._types.handle(symbol.type)
        if not with_location:
            return handle, "", is_constant, False, 0
        # Before 13.1, `info address` crashes cuda-gdb on a PTX register unless it has read one.
        value = gdb.parse_and_eval(name)
        may_crash = _is_before_13_1() and not self.is_emulated() and value.is_optimized_out
        if may_crash and not any(map(_is_in_register, self.locals())):
            is_aggregate = kind_of(symbol.type.strip_typedefs()) in ("struct", "array")
            return handle, "" if is_aggregate else f"{name} is optimized out", is_constant, False, 0
        account = gdb.execute(f"{_RAW_DWARF} info address {name}", to_string=True)
        address = None if "DW_OP_regx" in account else value.address
        if address and self.is_emulated() and kind_of(symbol.type.strip_typedefs()) == "reference":
            address = address.address  # The first was that of what it refers to.
        return handle, account, is_constant, address is not None, int(address or 0)

    def check(self, slot: Slot, level: int, expression: str) -> None:
        self._borrow().visit(slot, level)
        if gdb_breakpoints.is_deciding:  # A failed command would give the prompt back in mid-run.
            gdb.parse_and_eval(f"sizeof({expression})")
        else:
            gdb.execute(f"whatis ({expression})", to_string=True)

    def evaluate(self, slot: Slot, level: int, expression: str) -> tuple[int, bytes | str]:
        self._borrow().visit(slot, level)
        value = gdb.parse_and_eval(expression)
        if kind_of(value.type.strip_typedefs()) == "reference":
            value = value.referenced_value()
        value.fetch_lazy()
        kind = kind_of(value.type.strip_typedefs())
        if value.is_optimized_out and kind not in ("struct", "array"):
            raise ValueError("optimized out")
        if value.is_optimized_out or kind == "opaque":
            return 0, str(value)
        return self._types.handle(value.type), bytes_of(value)

    def type(self, handle: int) -> tuple[object, ...]:
        return self._types.describe(handle)

    def pointee(self, handle: int) -> int:
        return self._types.pointee(handle)

    def describe(self, pc: int) -> list[Frame]:
        if not pc:
            frame = gdb.selected_frame()
            return [self._frame(frame.name(), frame.find_sal(), frame.pc(), 0)]
        frames: list[Frame] = []
        place = gdb.find_pc_line(pc)
        block = gdb.current_progspace().block_for_pc(pc)
        # g++ nests a lambda's function in its parent's, whose code lies elsewhere.
        while block and (not frames or block.start <= pc < block.end):
            if block.function:
                frames.append(self._frame(block.function.print_name, place, pc, 0))
                place = block.function  # An inlined function's symbol has the place of its call.
            block = block.superblock
        symbol = re.search(r"<(.*?)(\+\d+)?>$", gdb.format_address(pc))
        return frames or [self._frame(symbol[1] if symbol else None, place, pc, 0)]

    def demangle(self, symbol: str) -> str:
        return str(gdb.execute(f"demangle -l c++ -- {symbol}", to_string=True)).strip()

    def source_path(self, file: str) -> str:
        seen = self._symtabs.get(file)
        return str((seen if seen and seen.is_valid() else _symtab_named(file)).fullname())

    def disassemble(self, slot: Slot, pc: int, count: int) -> list[str]:
        self._borrow().visit(slot, 0)
        architecture = gdb.selected_frame().architecture()
        # cuda-gdb 13.1 misses the first instruction that it is asked for in each function.
        architecture.disassemble(pc)
        return [each["asm"] for each in architecture.disassemble(pc, count=count)]

    def code_file(self, pc: int) -> str | None:
        objfile = gdb.current_progspace().objfile_for_address(pc)
        return objfile.filename if objfile else None

    def cursor(self) -> str:
        return gdb_locations.cursor()

    def resolve(self, location: str) -> list[int]:
        return gdb_locations.addresses(location)

    def requests(self) -> list[tuple[int, str, bool, bool, int, int]]:
        return [
            (
                each.number,
                each.location,
                each.enabled,
                each.pending,
                each.hit_count,
                _GpuHistory.WAS_ON_GPU
                if self.is_emulated() and not each.pending
                else self._history.by_number.get(each.number, _GpuHistory.UNKNOWN),
            )
            for each in self.users_breakpoints()
            if each.location
        ]

    def decode(self, location: str) -> list[Frame]:
        places: list[Frame] = []
        for line in gdb.decode_line(location)[1] or ():
            block = gdb.current_progspace().block_for_pc(line.pc) if line.pc else None
            while block and not block.function:
                block = block.superblock
            function = block.function.linkage_name if block else None
            file = line.symtab.fullname() if line.symtab else None
            places.append((function, file, line.line, line.pc or 0, 0))
        return places

    def program_files(self) -> list[str]:
        return [each.filename for each in gdb.objfiles() if each.is_file and not each.owner]

    def run_into_launch(self) -> str | None:
        return gdb_running.run_into_launch()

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

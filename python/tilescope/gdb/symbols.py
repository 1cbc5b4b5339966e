"""GDB's symbols. include/tilescope/symbols.h says what each method must do."""

from __future__ import annotations

import contextlib
import functools
import re
from typing import Optional, Tuple

import gdb

from tilescope.gdb import breakpoints as gdb_breakpoints
from tilescope.gdb import locations as gdb_locations
from tilescope.gdb.focus import Slot
from tilescope.gdb.host import Host
from tilescope.gdb.values import bytes_of, kind_of

Frame = Tuple[Optional[str], Optional[str], int, int, int]

_RAW_DWARF = "maintenance with dwarf always-disassemble on --"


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


def _symtab_named(file: str) -> gdb.Symtab:
    try:
        return gdb.decode_line(f"'{file}':1")[1][0].symtab
    except gdb.error:  # From version 16 on, GDB refuses a line that lies before a function.
        line = max(each["line"] for each in gdb.execute_mi("-symbol-list-lines", file)["lines"])
        return gdb.decode_line(f"'{file}':{line}")[1][0].symtab


class SymbolsHost(Host):
    def locals(self) -> list[str]:
        names, block = [], gdb.selected_frame().block()
        while block and not block.is_static:
            names += [each.name for each in block if each.is_variable or each.is_argument]
            block = None if block.function else block.superblock
        return names

    def selected_function(self) -> str | None:
        return self._borrow().function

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
        if not hasattr(gdb, "cuda"):  # Only cuda-gdb loads cubins.
            return None
        objfile = gdb.current_progspace().objfile_for_address(pc)
        return objfile.filename if objfile else None

    def cursor(self) -> str:
        return gdb_locations.cursor()

    def resolve(self, location: str) -> list[int]:
        return gdb_locations.addresses(location)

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

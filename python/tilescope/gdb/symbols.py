"""GDB's symbols. include/tilescope/symbols.h says what each method must do."""

from __future__ import annotations

import contextlib
import re
from typing import Optional, Tuple

import gdb

from tilescope import _core
from tilescope.gdb import breakpoints as gdb_breakpoints
from tilescope.gdb import homes as gdb_homes
from tilescope.gdb import locations as gdb_locations
from tilescope.gdb.homes import Home
from tilescope.gdb.host import Host
from tilescope.gdb.values import bytes_of, kind_of

Frame = Tuple[Optional[str], Optional[str], int, int, int]


def _block(pc: int) -> gdb.Block | None:
    if pc:
        return gdb.current_progspace().block_for_pc(pc)
    frame = gdb.selected_frame()
    try:
        return frame.block()
    except RuntimeError:  # It has no debug info.
        return None


def _has_value(symbol: gdb.Symbol) -> bool:
    return bool(symbol.is_variable or symbol.is_argument or symbol.is_constant)


def _namesakes(pc: int, name: str) -> list[gdb.Symbol]:
    """The locals of that name, in the innermost block that has any."""
    block = _block(pc)
    while block:
        if found := [each for each in block if each.name == name]:
            return found
        block = None if block.function else block.superblock
    return []


def _numbered(pc: int, name: str) -> tuple[gdb.Symbol, int] | None:
    """For `x$2`, the second of them and its index."""
    plain, _, number = name.partition("$")
    found = _namesakes(pc, plain) if plain and number.isdecimal() else []
    index = int(number) - 1 if found else -1
    return (found[index], index) if 0 <= index < len(found) else None


def _variable(pc: int, name: str) -> gdb.Symbol:
    if numbered := _numbered(pc, name):
        return numbered[0]
    block = _block(pc)
    symbol = gdb.lookup_symbol(name, block)[0] if block else None
    if symbol is None or not _has_value(symbol):
        raise _core.NotFound(f'No symbol "{name}" in current context.')
    return symbol


def _is_constant(symbol: gdb.Symbol) -> bool:
    return symbol.addr_class in (gdb.SYMBOL_LOC_CONST, gdb.SYMBOL_LOC_CONST_BYTES)


def _value(pc: int, expression: str) -> gdb.Value:
    if not pc:
        if numbered := _numbered(0, expression):
            return numbered[0].value(gdb.selected_frame())
        return gdb.parse_and_eval(expression)
    if not expression.startswith(("$", '"')) and _is_constant(symbol := _variable(pc, expression)):
        return symbol.value()
    raise _core.Unsupported(f"{expression} has a value only in a stopped thread.")


def _is_in_register(name: str) -> bool:
    with contextlib.suppress(gdb.error):
        symbol, value = gdb.lookup_symbol(name)[0], gdb.parse_and_eval(name)
        is_computed = symbol is not None and symbol.addr_class == gdb.SYMBOL_LOC_COMPUTED
        return is_computed and not value.is_optimized_out and value.address is None
    return False


def _symtab_at(file: str, line: int) -> gdb.Symtab | None:
    with contextlib.suppress(gdb.error):
        for place in gdb.decode_line(f"'{file}':{line}")[1] or ():
            return place.symtab
    return None


def _symtab_named(file: str) -> gdb.Symtab | None:
    symtab = _symtab_at(file, 1)
    if symtab or not hasattr(gdb, "execute_mi"):
        return symtab
    # From version 16 on, GDB refuses a line that lies before a function.
    with contextlib.suppress(gdb.error):
        lines = [each["line"] for each in gdb.execute_mi("-symbol-list-lines", file)["lines"]]
        symtab = _symtab_at(file, max(lines, default=1))
    return symtab


class SymbolsHost(Host):
    def locals(self) -> list[str]:
        names, block = [], _block(0)
        while block and not block.is_static:
            names += [each.name for each in block if _has_value(each)]
            block = None if block.function else block.superblock
        return names

    def parameters(self, pc: int) -> list[str]:
        block = _block(pc)
        while block and block.superblock and not block.superblock.is_static:
            block = block.superblock
        return [each.name for each in block or () if each.is_argument]

    def _frame(self, function: str | None, line: gdb.Symtab_and_line, pc: int, depth: int) -> Frame:
        symtab = line.symtab
        if symtab:
            self._symtabs[symtab.filename] = symtab
        return function, symtab.filename if symtab else None, line.line, pc, depth

    def frames(self) -> list[Frame]:
        frames, frame, depth = [], gdb.newest_frame(), 0
        with contextlib.suppress(gdb.error):  # What was unwound before a failure is still true.
            while frame:
                frames.append(self._frame(frame.name(), frame.find_sal(), frame.pc(), depth))
                depth += frame.type() != gdb.INLINE_FRAME
                frame = frame.older()
        return frames

    def is_local(self, pc: int, name: str) -> bool:
        return bool(_namesakes(pc, name) or _numbered(pc, name))

    def _may_crash(self) -> bool:
        """Before 13.1, naming a PTX register crashes cuda-gdb on a GPU, unless it has read one."""
        if not gdb_homes.is_before_13_1() or self.is_emulated() or not gdb.selected_thread():
            return False
        if not gdb.cuda.get_focus_physical() or not _block(0):
            return True
        return not any(map(_is_in_register, self.locals()))

    def _locate(self, name: str, kind: str) -> tuple[list[Home], gdb.Value | None]:
        value, numbered = _value(0, name), _numbered(0, name)
        # Asking whether it is optimised out reads it, which is enough if it is not.
        if gdb_homes.is_before_13_1() and value.is_optimized_out and self._may_crash():
            return gdb_homes.UNKNOWN if kind in ("struct", "array") else [], None
        if numbered:
            homes = gdb_homes.at_address(gdb.selected_frame().pc(), *numbered)
        else:
            homes = gdb_homes.in_selected_frame(name)
        if any(home[2] in ("register", "pieces") for home in homes):
            return homes, None
        address = value.address
        if address and self.is_emulated() and kind == "reference":
            address = address.address  # The first was that of what it refers to.
        return homes, address

    def variable(
        self, pc: int, name: str, with_location: bool
    ) -> tuple[int, list[Home], bool, bool, int, int]:
        symbol = _variable(pc, name)
        homes, address = gdb_homes.UNKNOWN, None
        if with_location and pc:
            if not (symbol.needs_frame and self._may_crash()):
                homes = gdb_homes.at_address(pc, symbol)
        elif with_location:
            homes, address = self._locate(name, kind_of(symbol.type.strip_typedefs()))
        handle = self._types.handle(symbol.type)
        count = sum(map(_has_value, _namesakes(pc, name))) if symbol.needs_frame else 1
        return handle, homes, _is_constant(symbol), address is not None, int(address or 0), count

    def check(self, pc: int, expression: str, _path: object) -> None:
        if pc:
            raise _core.Unsupported("GDB can check an expression only in a stopped thread.")
        if gdb_breakpoints.is_deciding:  # A failed command would give the prompt back in mid-run.
            gdb.parse_and_eval(f"sizeof({expression})")
        else:
            gdb.execute(f"whatis ({expression})", to_string=True)

    def evaluate(self, pc: int, expression: str, _path: object) -> tuple[int, bytes | str]:
        value = _value(pc, expression)
        if kind_of(value.type.strip_typedefs()) == "reference":
            value = value.referenced_value()
        value.fetch_lazy()
        kind = kind_of(value.type.strip_typedefs())
        if value.is_optimized_out and kind not in ("struct", "array"):
            raise _core.OptimisedOut("optimized out")
        if value.is_optimized_out or kind == "opaque":
            return 0, str(value)
        return self._types.handle(value.type), bytes_of(value)

    def find_type(self, pc: int, name: str) -> int:
        if pc:
            block = _block(pc)
            return self._types.handle(
                gdb.lookup_type(name, block) if block else gdb.lookup_type(name)
            )
        pointer = gdb.parse_and_eval(f"({name} *)0").type.strip_typedefs()
        if kind_of(pointer) != "pointer":
            raise _core.NotFound(f"{name} is not a type.")
        return self._types.handle(pointer.target())

    def read(self, space: str, address: int, size: int) -> bytes:
        try:
            value = gdb.parse_and_eval(f"*({space} unsigned char *){address:#x}@{size}")
            value.fetch_lazy()
            return bytes_of(value)
        except gdb.error as error:
            is_left_out = "corefile" in str(error)
            reason = "not in the dump" if is_left_out else "cannot access memory"
            raise _core.Unreadable(reason) from None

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
        try:
            return str(gdb.execute(f"demangle -l c++ -- {symbol}", to_string=True)).strip()
        except gdb.error:  # It is not a name that GDB can demangle.
            return symbol

    def source_path(self, file: str) -> str:
        seen = self._symtabs.get(file)
        symtab = seen if seen and seen.is_valid() else _symtab_named(file)
        return str(symtab.fullname()) if symtab else file

    def disassemble(self, pc: int, count: int) -> list[str]:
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

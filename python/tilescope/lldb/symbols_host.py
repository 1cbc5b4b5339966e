"""LLDB's symbols. include/tilescope/symbols.h says what each method must do."""

from __future__ import annotations

import os

import lldb

from tilescope.lldb import expressions as lldb_expressions
from tilescope.lldb import locations as lldb_locations
from tilescope.lldb import session
from tilescope.lldb import symbols as lldb_symbols
from tilescope.lldb.host import Host, Slot
from tilescope.lldb.symbols import Frame, path_of
from tilescope.lldb.values import bytes_of, kind_of


class SymbolsHost(Host):
    def locals(self) -> list[str]:
        variables = session.thread().GetSelectedFrame().GetVariables(True, True, False, True)
        return [each.GetName() for each in variables if each.GetName()]

    def selected_function(self) -> str | None:
        return self._borrow().function

    def _frame(self, slot: Slot, level: int) -> lldb.SBFrame:
        session.check_interrupt()
        return self._borrow().visit(slot).GetFrameAtIndex(level)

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

    def code_file(self, pc: int) -> None:
        return None  # LLDB loads no cubins.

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

"""LLDB's symbols. include/tilescope/symbols.h says what each method must do."""

from __future__ import annotations

import os

import lldb

from tilescope import _core
from tilescope.lldb import expressions as lldb_expressions
from tilescope.lldb import locations as lldb_locations
from tilescope.lldb import session
from tilescope.lldb import symbols as lldb_symbols
from tilescope.lldb.expressions import AccessPath, Home, Scope
from tilescope.lldb.host import Host
from tilescope.lldb.symbols import Frame, path_of
from tilescope.lldb.values import bytes_of, kind_of


class SymbolsHost(Host):
    def locals(self) -> list[str]:
        variables = session.thread().GetSelectedFrame().GetVariables(True, True, False, True)
        return [each.GetName() for each in variables if each.GetName()]

    def frames(self) -> list[Frame]:
        session.check_interrupt()
        frames, depth = [], 0
        for frame in session.thread():
            frames.append(lldb_symbols.frame_of(frame, depth))
            depth += not frame.IsInlined()
        return frames

    def is_local(self, pc: int, name: str) -> bool:
        return lldb_expressions.local_variable(Scope(pc), name) is not None

    def variable(
        self, pc: int, name: str, with_location: bool
    ) -> tuple[int, list[Home], bool, bool, int, int]:
        scope = Scope(pc)
        value = lldb_expressions.variable(scope, name)
        if value is None:
            raise _core.NotFound(f'No symbol "{name}" in current context.')
        address = value.GetLoadAddress()
        has_address = address != lldb.LLDB_INVALID_ADDRESS
        home = lldb_expressions.home(scope, value)
        # LLDB may show a constant's bytes as if they were a location.
        has_home = home[3] and scope.frame is None
        is_constant = not has_address and not has_home and value.GetError().Success()
        return self._types.handle(value.GetType()), [home], is_constant, has_address, address, 1

    def check(self, pc: int, expression: str, path: AccessPath) -> None:
        lldb_expressions.evaluate(Scope(pc), expression, path)

    def find_type(self, pc: int, name: str) -> int:
        if pc:
            type_ = session.target().FindFirstType(name)
        else:
            null = lldb_expressions.evaluate(Scope(0), f"({name} *)0", None)
            type_ = null.GetType().GetPointeeType()
        if not type_.IsValid():
            raise _core.NotFound(f"{name} is not a type.")
        return self._types.handle(type_)

    def read(self, space: str, address: int, size: int) -> bytes:
        contents: bytes | None = session.process().ReadMemory(address, size, lldb.SBError())
        if contents is None:
            raise _core.Unreadable("cannot access memory")
        return contents

    def evaluate(self, pc: int, expression: str, path: AccessPath) -> tuple[int, bytes | str]:
        value = lldb_expressions.evaluate(Scope(pc), expression, path)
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

    def disassemble(self, pc: int, count: int) -> list[str]:
        raise _core.Unsupported("LLDB cannot disassemble GPU code.")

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

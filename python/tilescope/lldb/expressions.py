"""Expressions in one frame. Variables are read directly, and nothing ever runs in the program."""

from __future__ import annotations

import re
from typing import Optional, Tuple

import lldb

from tilescope import _core
from tilescope.lldb import session

# What the core makes of `&a.b[3]`: whether it takes the address, the root, and the steps.
AccessPath = Optional[Tuple[bool, str, str]]
Home = Tuple[int, int, str, str, int]

_POINTER_REGISTERS = ("pc", "rip", "sp", "rsp", "fp", "rbp")

# LLDB's messages, with their kinds and with GDB's words, which tables show under both debuggers.
_WORDINGS: list[tuple[str, type[Exception], str]] = [
    (
        r"use of undeclared identifier '(.*?)'",
        _core.NotFound,
        r'No symbol "\1" in current context.',
    ),
    (r"no member named '(.*?)'", ValueError, r"There is no member named \1."),
    (
        r"optimized out|variable not available|no location, value may have",
        _core.OptimisedOut,
        "optimized out",
    ),
    (
        r"(?:read memory from|read failed for) 0x0*(\w+)",
        _core.Unreadable,
        r"Cannot access memory at address 0x\1",
    ),
    (r"parent is NULL", _core.Unreadable, "Cannot access memory at address 0x0"),
    (
        r"[Cc]ouldn't (?:read|materialize|demat)|couldn't read from memory",
        _core.Unreadable,
        "Cannot access memory",
    ),
    (r"(?:division|remainder) by zero", ValueError, "Division by zero"),
    (
        r"without a running target",
        _core.Unsupported,
        "LLDB would have to run code in the program for this",
    ),
    (r"<user expression \d+>:\d+:\d+: (?:error: )?(.*)", ValueError, r"\1"),
]

_enumerators: dict[tuple[str, str], dict[str, tuple[lldb.SBType, int]]] = {}
_accounts: dict[tuple[str, int], str] = {}


def _error_for(message: str) -> Exception:
    for pattern, kind, wording in _WORDINGS:
        if found := re.search(pattern, message):
            return kind(found.expand(wording))
    return ValueError(message.strip())


class Scope:
    """The names of a frame, or of an address in the code when there is no frame."""

    def __init__(self, pc: int) -> None:
        session.check_interrupt()
        self.frame = None if pc else session.thread().GetSelectedFrame()
        if self.frame is not None:
            self.pc: int = self.frame.GetPC() - bool(self.frame.idx)
            self.context = self.frame.GetSymbolContext(lldb.eSymbolContextEverything)
            self.function: str = self.frame.GetFunctionName() or ""
            return
        target = session.target()
        resolve = (
            target.ResolveLoadAddress if session.process().is_alive else target.ResolveFileAddress
        )
        self.pc = pc
        self.context = resolve(pc).GetSymbolContext(lldb.eSymbolContextEverything)
        self.function = self.context.GetFunction().GetName() or ""


def local_variable(scope: Scope, name: str) -> lldb.SBValue | None:
    if scope.frame is not None:
        value = scope.frame.FindVariable(name, lldb.eNoDynamicValues)
        return value.GetNonSyntheticValue() if value.IsValid() else None
    block = scope.context.GetBlock()
    while block.IsValid():
        for value in block.GetVariables(session.target(), True, True, True):
            if value.GetName() == name:
                return value.GetNonSyntheticValue()
        block = lldb.SBBlock() if block.IsInlined() else block.GetParent()
    return None


def _global_variable(scope: Scope, name: str) -> lldb.SBValue | None:
    """Only where the name is beyond doubt. Namespaces are for the compiler to tell apart."""
    found = [
        each.GetNonSyntheticValue()
        for each in scope.context.GetModule().FindGlobalVariables(session.target(), name, 2)
    ] or list(session.target().FindGlobalVariables(name, 2))
    if len(found) != 1:
        return None
    owner = re.sub(r"^::|\(anonymous namespace\)::", "", found[0].GetName())[: -len(name)]
    is_static_local = found[0].GetValueType() == lldb.eValueTypeVariableStatic and ")::" in owner
    return found[0] if not is_static_local and owner in scope.function else None


def _enumerator(scope: Scope, name: str) -> lldb.SBValue | None:
    """LLDB's compiler finds one only if the expression also mentions its type."""
    unit = scope.context.GetCompileUnit()
    key = scope.context.GetModule().GetUUIDString(), str(unit.GetFileSpec())
    if key not in _enumerators:
        known = {}
        for type_ in unit.GetTypes(lldb.eTypeClassEnumeration):
            if "::" not in type_.GetName() and not type_.IsScopedEnumerationType():
                known.update({m.name: (type_, m.unsigned) for m in type_.GetEnumMembers()})
        _enumerators[key] = known
    return _constant(*_enumerators[key][name]) if name in _enumerators[key] else None


def variable(scope: Scope, name: str) -> lldb.SBValue | None:
    found = local_variable(scope, name)
    if found is not None:
        return found
    this = local_variable(scope, "this")
    if this is not None and this.GetChildMemberWithName(name).IsValid():
        return this.GetChildMemberWithName(name).GetNonSyntheticValue()
    found = _global_variable(scope, name)
    return _enumerator(scope, name) if found is None else found


def _account(scope: Scope, name: str) -> str:
    """The DWARF that says where a local variable lives. Only a command shows it."""
    key = scope.context.GetModule().GetUUIDString(), scope.pc
    if key not in _accounts:
        _accounts[key] = session.run(f"image lookup --verbose --address {scope.pc}")
    found = re.search(rf'name = "{re.escape(name)}",.* location = (.*), decl =', _accounts[key])
    return found[1] if found else ""


def home(scope: Scope, value: lldb.SBValue) -> Home:
    """LLDB tells only of the scope's own address. The name is empty if there is no DWARF."""
    here = scope.pc, scope.pc + 1
    if value.get_expr_path().startswith("this->"):
        return (*here, "indirect", "this", 0)
    account = _account(scope, value.GetName())
    if "DW_OP_breg12" in account:  # The emulator's shared memory.
        return (*here, "computed", account, 0)
    if pointer := re.search(r"-> DW_OP_fbreg ([+-]?\d+), DW_OP_deref$", account):
        return (*here, "indirect", account, int(pointer[1]))
    if not account and "not available" in (value.GetError().GetCString() or ""):
        return (*here, "none", "none", 0)
    # Any register but the frame's own holds a pointer.
    if re.search(r"DW_OP_deref|DW_OP_breg\d+ (?!R[BS]P)", account):
        return (*here, "indirect", account, 0)
    if offset := re.search(r"(?:^|-> )DW_OP_fbreg ([+-]?\d+)$", account):
        return (*here, "frame", account, int(offset[1]))
    if value.GetValueType() in (lldb.eValueTypeVariableGlobal, lldb.eValueTypeVariableStatic):
        address = value.GetLoadAddress()
        if not session.process().is_alive:
            address = value.GetAddress().GetFileAddress()
        if address != lldb.LLDB_INVALID_ADDRESS:
            return (*here, "address", "static", address)
    return (*here, "computed", account if "DW_OP" in account else "", 0)


def _constant(type_: lldb.SBType, number: int) -> lldb.SBValue:
    data = lldb.SBData.CreateDataFromUInt64Array(lldb.eByteOrderLittle, 8, [number])
    return session.target().CreateValueFromData("constant", data, type_)


def _register(frame: lldb.SBFrame, name: str) -> lldb.SBValue | None:
    register, basic = frame.FindRegister(name), session.target().GetBasicType
    if register.GetByteSize() != 8:
        return None
    is_pointer = name in _POINTER_REGISTERS
    type_ = (
        basic(lldb.eBasicTypeVoid).GetPointerType() if is_pointer else basic(lldb.eBasicTypeLong)
    )
    return _constant(type_, register.GetValueAsUnsigned())


def _follow(value: lldb.SBValue, path: str) -> lldb.SBValue:
    if value.GetType().IsReferenceType():
        value = value.Dereference()
    return value.GetValueForExpressionPath(path) if path else value


def _without_compiler(scope: Scope, path: AccessPath) -> lldb.SBValue | None:
    if path is None:
        return None
    takes_address, name, steps = path
    if name.startswith("$"):
        return None if scope.frame is None else _register(scope.frame, name[1:])
    root = variable(scope, name)
    if root is None:
        return None
    value = _follow(root, steps)
    # LLDB takes a subscript on a number for a choice of bits.
    if not value.IsValid() or (steps.endswith("]") and "-" in (value.GetName() or "")):
        return None
    if not takes_address:
        return value
    address = value.GetLoadAddress()
    is_in_memory = address != lldb.LLDB_INVALID_ADDRESS
    return _constant(value.GetType().GetPointerType(), address) if is_in_memory else None


def _with_compiler(frame: lldb.SBFrame | lldb.SBTarget, expression: str) -> lldb.SBValue:
    options = lldb.SBExpressionOptions()
    options.SetAllowJIT(False)
    options.SetAutoApplyFixIts(False)
    options.SetSuppressPersistentResult(True)
    options.SetFetchDynamicValue(lldb.eNoDynamicValues)
    return frame.EvaluateExpression(expression, options)


def evaluate(scope: Scope, expression: str, path: AccessPath) -> lldb.SBValue:
    # The compiler cannot choose between a device variable in a namespace and its host's shadow.
    if qualified := re.fullmatch(r"(&?)((?:\w+::)+\w+)((?:\[\d+\]|\.\w+)*)", expression):
        path = bool(qualified[1]), qualified[2], qualified[3]
    value = _without_compiler(scope, path)
    if scope.frame is None and value is None and not expression.startswith(("$", '"')):
        raise _core.NotFound(f'No symbol "{expression}" in current context.')
    if scope.frame is None and (value is None or home(scope, value)[3]):
        raise _core.Unsupported(f"{expression} has a value only in a stopped thread.")
    if value is None:
        value = _with_compiler(scope.frame, expression)
    if value.GetError().Success():
        value = _follow(value.GetNonSyntheticValue(), "")
    if value.GetError().Fail():
        raise _error_for(value.GetError().GetCString() or "It has no value.")
    return value


def _address_in_file(expression: str) -> lldb.SBValue | None:
    """Of a part of a global. Once a run has ended, LLDB's compiler refuses all expressions."""
    path = re.fullmatch(r"&\(((?:\w+::)*\w+)((?:\[\d+\]|\.\w+)*)\)", expression)
    root = path and session.target().FindFirstGlobalVariable(path[1])
    if not path or not root:
        return None
    part = _follow(root.GetNonSyntheticValue(), path[2])
    address = part.GetAddress().GetFileAddress()
    is_in_file = address != lldb.LLDB_INVALID_ADDRESS
    return _constant(part.GetType().GetPointerType(), address) if is_in_file else None


def evaluate_anywhere(expression: str) -> lldb.SBValue:
    """In the selected frame, or with no process among the globals."""
    is_alive = session.process().is_alive
    scope = session.thread().GetSelectedFrame() if is_alive else session.target()
    value = _with_compiler(scope, expression)
    if value.GetError().Fail() and not is_alive:
        value = _address_in_file(expression) or value
    if value.GetError().Fail():
        raise _error_for(value.GetError().GetCString() or "It has no value.")
    return value

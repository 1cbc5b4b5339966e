"""Expressions in one frame. Variables are read directly, and nothing ever runs in the program."""

from __future__ import annotations

import re

import lldb

from tilescope.lldb import session

_NAME = r"[^\W\d]\w*"
_PATH = re.compile(rf"(&?)({_NAME})((?:(?:\.|->){_NAME}|\[(?:0|[1-9]\d*)\])*)")
_ZERO = re.compile(r"\(([\w ]+)\)\s*0")
_POINTER_REGISTERS = ("pc", "rip", "sp", "rsp", "fp", "rbp")

# The core recognises some of GDB's sentences, and tables show the rest.
_WORDINGS = [
    (r"use of undeclared identifier '(.*?)'", r'No symbol "\1" in current context.'),
    (r"no member named '(.*?)'", r"There is no member named \1."),
    (r"optimized out|variable not available|no location, value may have", "optimized out"),
    (r"(?:read memory from|read failed for) 0x0*(\w+)", r"Cannot access memory at address 0x\1"),
    (r"parent is NULL", "Cannot access memory at address 0x0"),
    (r"[Cc]ouldn't (?:read|materialize|demat)|couldn't read from memory", "Cannot access memory"),
    (r"(?:division|remainder) by zero", "Division by zero"),
    (r"without a running target", "LLDB would have to run code in the program for this"),
    (r"<user expression \d+>:\d+:\d+: (?:error: )?(.*)", r"\1"),
]

_enumerators: dict[tuple[str, str], dict[str, tuple[lldb.SBType, int]]] = {}
_accounts: dict[tuple[str, int], str] = {}


def _in_gdbs_words(message: str) -> str:
    for pattern, wording in _WORDINGS:
        if found := re.search(pattern, message):
            return found.expand(wording)
    return message.strip()


def local_variable(frame: lldb.SBFrame, name: str) -> lldb.SBValue | None:
    value = frame.FindVariable(name, lldb.eNoDynamicValues)
    return value.GetNonSyntheticValue() if value.IsValid() else None


def _global_variable(frame: lldb.SBFrame, name: str) -> lldb.SBValue | None:
    """Only where the name is beyond doubt. Scopes are for the compiler to tell apart."""
    found = [
        each.GetNonSyntheticValue()
        for each in frame.GetModule().FindGlobalVariables(session.target(), name, 2)
    ] or list(session.target().FindGlobalVariables(name, 2))
    if len(found) != 1:
        return None
    scope = re.sub(r"^::|\(anonymous namespace\)::", "", found[0].GetName())[: -len(name)]
    is_static_local = found[0].GetValueType() == lldb.eValueTypeVariableStatic and ")::" in scope
    return found[0] if not is_static_local and scope in (frame.GetFunctionName() or "") else None


def _enumerator(frame: lldb.SBFrame, name: str) -> lldb.SBValue | None:
    """LLDB's compiler finds one only if the expression also mentions its type."""
    unit = frame.GetCompileUnit()
    key = frame.GetModule().GetUUIDString(), str(unit.GetFileSpec())
    if key not in _enumerators:
        _enumerators[key] = {}
        for type_ in unit.GetTypes(lldb.eTypeClassEnumeration):
            if "::" not in type_.GetName() and not type_.IsScopedEnumerationType():
                members = type_.GetEnumMembers()
                _enumerators[key].update({m.name: (type_, m.unsigned) for m in members})
    return _constant(*_enumerators[key][name]) if name in _enumerators[key] else None


def variable(frame: lldb.SBFrame, name: str) -> lldb.SBValue | None:
    found = local_variable(frame, name)
    if found is not None:
        return found
    this = local_variable(frame, "this")
    if this is not None and this.GetChildMemberWithName(name).IsValid():
        return this.GetChildMemberWithName(name).GetNonSyntheticValue()
    found = _global_variable(frame, name)
    return _enumerator(frame, name) if found is None else found


def account(frame: lldb.SBFrame, value: lldb.SBValue) -> str:
    """The DWARF that says where a local variable lives. Only a command shows it."""
    if value.get_expr_path().startswith("this->"):
        return "DW_OP_deref"
    name = value.GetName()
    address = frame.GetPCAddress()
    key = frame.GetModule().GetUUIDString(), address.GetFileAddress()
    if key not in _accounts:
        _accounts[key] = session.run(
            f"image lookup --verbose --address {frame.GetPC() - bool(frame.idx)}"
        )
    found = re.search(rf'name = "{re.escape(name)}",.* location = (.*), decl =', _accounts[key])
    where = found[1] if found else ""
    # Any register but the frame's own holds a pointer.
    is_indirect = re.search(r"DW_OP_breg\d+ (?!R[BS]P)", where)
    return f"{where}, DW_OP_deref" if is_indirect else where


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


def _without_compiler(frame: lldb.SBFrame, expression: str) -> lldb.SBValue | None:
    if re.fullmatch(r"\$\w+", expression):
        return _register(frame, expression[1:])
    if cast := _ZERO.fullmatch(expression):
        type_ = session.target().FindFirstType(cast[1])
        is_number = type_.GetCanonicalType().GetTypeClass() == lldb.eTypeClassBuiltin
        return _constant(type_, 0) if is_number and 0 < type_.GetByteSize() <= 8 else None
    path = _PATH.fullmatch(expression)
    root = variable(frame, path[2]) if path else None
    if path is None or root is None:
        return None
    value = _follow(root, path[3])
    # LLDB takes a subscript on a number for a choice of bits.
    if not value.IsValid() or (path[3].endswith("]") and "-" in (value.GetName() or "")):
        return None
    if not path[1]:
        return value
    address = value.GetLoadAddress()
    is_in_memory = address != lldb.LLDB_INVALID_ADDRESS
    return _constant(value.GetType().GetPointerType(), address) if is_in_memory else None


def _with_compiler(frame: lldb.SBFrame, expression: str) -> lldb.SBValue:
    options = lldb.SBExpressionOptions()
    options.SetAllowJIT(False)
    options.SetAutoApplyFixIts(False)
    options.SetSuppressPersistentResult(True)
    options.SetFetchDynamicValue(lldb.eNoDynamicValues)
    return frame.EvaluateExpression(expression, options)


def evaluate(frame: lldb.SBFrame, expression: str) -> lldb.SBValue:
    value = _without_compiler(frame, expression.strip())
    if value is None:
        value = _with_compiler(frame, expression)
    if value.GetError().Success():
        value = _follow(value.GetNonSyntheticValue(), "")
    if value.GetError().Fail():
        raise ValueError(_in_gdbs_words(value.GetError().GetCString() or "It has no value."))
    return value

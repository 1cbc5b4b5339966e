"""Locations, written as in GDB, as breakpoints and as the addresses of their code."""

from __future__ import annotations

import re
import shlex

import lldb

from tilescope import _core
from tilescope.lldb import session
from tilescope.lldb.symbols import path_of

_LISTING = re.compile(r"(?m)^\s*\d+: (?:(?:l|li|lis|list)|(so\w* +l\w*)) +(.+)$")


def _current_line() -> lldb.SBLineEntry:
    line = session.process().GetSelectedThread().GetSelectedFrame().GetLineEntry()
    if line.IsValid():
        return line
    for context in session.target().FindFunctions("main"):
        return context.GetFunction().GetStartAddress().GetLineEntry()
    raise ValueError("There is no current file. Give the location as FILE:LINE.")


def _listed(arguments: str) -> str:
    """The location in the options of `source list`."""
    words = shlex.split(arguments)
    given = {
        option.lstrip("-")[:1]: value
        for option, value in zip(words, words[1:])
        if option[:1] == "-"
    }
    if "l" in given:
        return f"'{given['f']}':{given['l']}" if "f" in given else given["l"]
    return given.get("n", "")


def cursor() -> str:
    """LLDB does not tell where its listing stands, so this reads the history."""
    found = ""
    for is_long_form, arguments in _LISTING.findall(session.run("session history")):
        location = _listed(arguments) if is_long_form else arguments.strip()
        file, _, line = found.rpartition(":")
        if location.isdecimal() and file and line.isdecimal():
            location = f"{file}:{location}"
        found = location if location and not location.startswith("-") else found
    if not found:
        raise ValueError("No line has been listed. Give a location, or use `list LINE` first.")
    return found


def _address(expression: str) -> int:
    if re.fullmatch(r"0[xX][\da-fA-F]{1,16}", expression):
        return int(expression, 16)
    options = lldb.SBExpressionOptions()
    options.SetAllowJIT(False)
    options.SetSuppressPersistentResult(True)
    value = session.target().EvaluateExpression(f"(unsigned long)({expression})", options)
    if value.GetError().Fail():
        raise ValueError(f'"{expression}" is not an address. Give one such as *0x401000.')
    return int(value.GetValueAsUnsigned())


def create(target: lldb.SBTarget, location: str) -> lldb.SBBreakpoint:
    kind, file, line, text = _core.parse_linespec(location)
    if kind == "address":
        address = session.target().ResolveLoadAddress(_address(text))
        return target.BreakpointCreateBySBAddress(address)
    if kind == "function":
        files = lldb.SBFileSpecList()
        if file:
            files.Append(lldb.SBFileSpec(file, False))
        return target.BreakpointCreateByName(text, lldb.SBFileSpecList(), files)
    file = file or path_of(_current_line().GetFileSpec())
    if kind == "offset":
        line += _current_line().GetLine()
    if not 0 < line < 1 << 32:
        raise _core.NotFound(f'No line {line} in file "{file}".')
    return target.BreakpointCreateByLocation(file, line)


def _absence(location: str) -> str:
    kind, file, line, _ = _core.parse_linespec(location)
    if kind == "function":
        return f'Function "{location}" not defined.'
    if not file:
        return f"No line {location} in the current file."
    known = (
        path_of(unit.GetSupportFileAtIndex(index))
        for unit in session.target().GetModuleAtIndex(0).compile_units
        for index in range(unit.GetNumSupportFiles())
    )
    if any(f"/{path}".endswith(f"/{file}") for path in known):
        return f'No line {line} in file "{file}".'
    return f"No source file named {file}."


def places(location: str) -> list[lldb.SBAddress]:
    """A probe in the user's target would take one of the breakpoints' numbers."""
    kind, _, _, text = _core.parse_linespec(location)
    if kind == "address":
        return [session.target().ResolveLoadAddress(_address(text))]
    spare = lldb.SBDebugger.Create(False)
    try:
        twin = spare.CreateTarget("")
        for module in session.target().module_iter():
            if module.FindSymbol("tilescope_module").IsValid() or not twin.GetNumModules():
                twin.AddModule(module)
        found = [each.GetAddress() for each in create(twin, location)]
    finally:
        lldb.SBDebugger.Destroy(spare)
    if not found:
        raise _core.NotFound(_absence(location))
    return found

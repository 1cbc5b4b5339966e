"""Locations, written as in GDB, as breakpoints and as the addresses of their code."""

from __future__ import annotations

import re
import shlex

import lldb

from tilescope.lldb import session
from tilescope.lldb.symbols import path_of

_LINE = re.compile(r"""(?:(?:'(?P<a>.+)'|"(?P<b>.+)"|(?P<c>.+)):)?(?P<line>[+-]?\d+)""")
_FUNCTION = re.compile(r"(?:(?P<file>[^:]+\.\w+):(?!:))?(?P<name>[A-Za-z_:(~].*)")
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
        if location.isdecimal() and ":" in found and _LINE.fullmatch(found):
            location = f"{found.rpartition(':')[0]}:{location}"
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


def _check_end(location: str) -> None:
    extra = re.search(
        r"(?:(?<=:\d)|(?<=\d\d)|^\d|^\w+)\d*\s+((?:if|thread)\b.*|[^:(<]*)$", location
    )
    if extra and not _LINE.fullmatch(location) and not location.startswith("operator"):
        raise ValueError(f'"{extra[1]}" is not part of a location. Remove it.')


def create(target: lldb.SBTarget, location: str) -> lldb.SBBreakpoint:
    if location.startswith("*"):
        address = session.target().ResolveLoadAddress(_address(location[1:].strip()))
        return target.BreakpointCreateBySBAddress(address)
    _check_end(location)
    if place := _LINE.fullmatch(location):
        file, line = place["a"] or place["b"] or place["c"], int(place["line"])
        if not file:
            file = path_of(_current_line().GetFileSpec())
            line += _current_line().GetLine() if place["line"][0] in "+-" else 0
        if not 0 < line < 1 << 32:
            raise ValueError(f'No line {line} in file "{file}".')
        return target.BreakpointCreateByLocation(file, line)
    place = _FUNCTION.fullmatch(location.replace("'", ""))
    if not place:
        raise ValueError(f'"{location}" is not a location. Give FILE:LINE, a function or *ADDRESS.')
    files = lldb.SBFileSpecList()
    if place["file"]:
        files.Append(lldb.SBFileSpec(place["file"], False))
    return target.BreakpointCreateByName(place["name"], lldb.SBFileSpecList(), files)


def _absence(location: str) -> str:
    place = _LINE.fullmatch(location)
    if not place:
        return f'Function "{location}" not defined.'
    file = place["a"] or place["b"] or place["c"]
    if not file:
        return f"No line {place['line']} in the current file."
    known = (
        path_of(unit.GetSupportFileAtIndex(index))
        for unit in session.target().GetModuleAtIndex(0).compile_units
        for index in range(unit.GetNumSupportFiles())
    )
    if any(f"/{path}".endswith(f"/{file}") for path in known):
        return f'No line {place["line"]} in file "{file}".'
    return f"No source file named {file}."


def places(location: str) -> list[lldb.SBAddress]:
    """A probe in the user's target would take one of the breakpoints' numbers."""
    if location.startswith("*"):
        return [session.target().ResolveLoadAddress(_address(location[1:].strip()))]
    spare = lldb.SBDebugger.Create(False)
    try:
        twin = spare.CreateTarget("")
        for module in session.target().module_iter():
            if module.FindSymbol("__ts_module").IsValid() or not twin.GetNumModules():
                twin.AddModule(module)
        found = [each.GetAddress() for each in create(twin, location)]
    finally:
        lldb.SBDebugger.Destroy(spare)
    if not found:
        raise ValueError(_absence(location))
    return found

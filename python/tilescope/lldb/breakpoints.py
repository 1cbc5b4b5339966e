"""The user's breakpoints, and those among them that ask the core whether to stop."""

from __future__ import annotations

import re

import lldb

from tilescope.lldb import locations as lldb_locations
from tilescope.lldb import session
from tilescope.lldb.symbols import path_of

_CALLBACK = "tilescope.lldb.commands.tile_breakpoint"


def _described(found: lldb.SBBreakpoint) -> str | None:
    stream = lldb.SBStream()
    found.GetDescription(stream, False)
    if place := re.search(r"file = '(.*)', line = (\d+)", stream.GetData()):
        return f"{place[1]}:{place[2]}"
    name = re.search(r"name = '(.*?)'", stream.GetData())
    return name[1] if name else None


def _condition_of(place: lldb.SBBreakpointLocation) -> str | None:
    return place.GetCondition() or place.GetBreakpoint().GetCondition() or None


class Breakpoints:
    def breakpoints(self) -> list[tuple[int, int, str | None]]:
        return [
            (each.GetID(), place.GetLoadAddress(), _condition_of(place))
            for each in session.target().breakpoint_iter()
            if each.IsEnabled()
            for place in each
            if place.IsEnabled()
        ]

    def requests(self) -> list[tuple[int, str, bool, bool, int]]:
        return [
            (
                each.GetID(),
                location,
                each.IsEnabled(),
                not each.GetNumLocations(),
                each.GetHitCount(),
            )
            for each in session.target().breakpoint_iter()
            if (location := session.inferior().locations.get(each.GetID()) or _described(each))
        ]

    def add_breakpoint(self, location: str) -> tuple[int, bool]:
        if not session.target().IsValid():
            raise ValueError("LLDB has no program yet. Load one with `file PROGRAM` first.")
        location = location or lldb_locations.cursor()
        added = lldb_locations.create(session.target(), location)
        if not added.IsValid():
            raise ValueError(f"LLDB cannot set a breakpoint at {location}.")
        added.SetScriptCallbackFunction(_CALLBACK)
        session.inferior().locations[added.GetID()] = location
        return added.GetID(), not added.GetNumLocations()

    def set_proxies(self, locations: list[str], addresses: list[int]) -> None:
        """Here only a catch that waits for a location has one. LLDB cannot hide it."""
        proxies = session.inferior().proxies
        for number in [number for number, place in proxies.items() if place not in locations]:
            session.target().FindBreakpointByID(number).SetEnabled(False)
        for location in locations:
            number = next((number for number, place in proxies.items() if place == location), 0)
            found = session.target().FindBreakpointByID(number)
            if not found.IsValid():
                found = lldb_locations.create(session.target(), location)
                found.SetScriptCallbackFunction("tilescope.lldb.commands.proxy")
                proxies.pop(number, None)
                proxies[found.GetID()] = location
            found.SetEnabled(True)

    def count_hit(self, number: int) -> bool:
        found = session.target().FindBreakpointByID(number)
        if ignored := found.GetIgnoreCount():
            found.SetIgnoreCount(ignored - 1)
        return not ignored

    def run_commands(self, number: int) -> bool:
        found, lines = session.target().FindBreakpointByID(number), lldb.SBStringList()
        if number not in session.inferior().locations:
            found.GetCommandLineCommands(lines)
        for line in session.inferior().commands.get(number, list(lines)):
            if line.strip() in ("c", "cont", "continue", "process continue"):
                return True
            result = session.attempt(line)
            session.write(f"{result.GetOutput() or ''}{result.GetError() or ''}")
            if not result.Succeeded() or session.process().is_running:
                return False
        return bool(found.GetAutoContinue())

    def adopt_commands(self) -> None:
        """`breakpoint command add` has replaced the callback."""
        for number in session.inferior().locations:
            found, lines = session.target().FindBreakpointByID(number), lldb.SBStringList()
            if found.GetCommandLineCommands(lines) and "tilescope" not in "".join(lines):
                session.inferior().commands[number] = list(lines)
                found.SetScriptCallbackFunction(_CALLBACK)

    def adjustments(self, number: int) -> tuple[bool, str, str | None]:
        self.adopt_commands()
        found = session.target().FindBreakpointByID(number)
        lines = [place.GetAddress().GetLineEntry() for place in found]
        location = f"'{path_of(lines[0].GetFileSpec())}':{lines[0].GetLine()}" if lines else None
        return found.IsEnabled(), "\n".join(session.inferior().commands.get(number, [])), location

    def adjust(self, number: int, is_enabled: bool, commands: str) -> None:
        session.target().FindBreakpointByID(number).SetEnabled(bool(is_enabled))
        if commands:
            session.inferior().commands[number] = commands.splitlines()

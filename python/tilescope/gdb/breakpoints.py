"""GDB's breakpoints: the user's, the tile breakpoints among them, and hidden proxies."""

from __future__ import annotations

import contextlib
import re
from functools import partial
from typing import Iterator

import gdb

from tilescope import _core
from tilescope.gdb.emulator import is_emulated
from tilescope.gdb.errors import classify
from tilescope.gdb.focus import CATCH_LOCATION, select_caught_frame, select_users_frame
from tilescope.gdb.output import run_quietly, speaks_mi

# GDB still calls the program running while a breakpoint decides whether to stop it.
is_deciding = False

_SILENT = re.compile(r"\A\s*silent\s*\n")
_CONTINUE = re.compile(r"(?m)^\s*(c|fg|cont|conti|contin|continu|continue)\s*$")
# No such command exists, so it ends the list however deep in `if` and `while` it stands.
_END_OF_COMMANDS = "tilescope-continue"


@contextlib.contextmanager
def _deciding() -> Iterator[None]:
    global is_deciding
    is_deciding = True
    try:
        yield
    finally:
        is_deciding = False


def numbered(number: int) -> gdb.Breakpoint:
    return next(each for each in gdb.breakpoints() if each.number == number)


def _commands_of(number: int) -> str:
    return _SILENT.sub("", numbered(number).commands or "")


def _is_catch(which: gdb.Breakpoint) -> bool:
    return isinstance(which, TileBreakpoint) and which.location == CATCH_LOCATION


def _is_plain(which: gdb.Breakpoint) -> bool:
    """Any command that is given to GDB at its stop would start its own commands too soon."""
    is_scripted = which.silent or which.commands
    return which.visible and not isinstance(which, TileBreakpoint) and not is_scripted


class Deciding(gdb.Breakpoint):
    """Ctrl-C could fail the first line of a `stop` method, and GDB would then stop undecided."""

    def __init__(self, *arguments: object, **options: object) -> None:
        super().__init__(*arguments, **options)
        self.stop = partial(_core.shielded, self.decide)

    def decide(self) -> bool:
        raise NotImplementedError


class TileBreakpoint(Deciding):
    def decide(self) -> bool:
        with _deciding():
            return _core.unshielded(_core.should_stop, self.number)


class Proxy(Deciding):
    def __init__(self, location: str) -> None:
        super().__init__(location, internal=True)
        # An editor gets no reason for a silent stop. A proxy beside a breakpoint leaves it to that.
        self.silent = not (speaks_mi() and location.startswith("*"))
        self._asked_location = location
        self.has_caught = False

    def decide(self) -> bool:
        with _deciding():
            _core.reach_location(self._asked_location)
            numbers = _core.unshielded(_core.should_proxy_stop)
        if numbers is not None:
            catches = [each for each in map(numbered, numbers) if _is_catch(each)]
            self.has_caught = bool(catches)
            shows_frame = self.silent and any(not _SILENT.match(e.commands or "") for e in catches)
            self.commands = "frame\n" * shows_frame + "".join(map(_commands_of, numbers))
        return numbers is not None


def commands_of_catches() -> str | None:
    """Of those that match where the emulator has stopped, or None if it should go on."""
    with _deciding():
        numbers = _core.should_proxy_stop()
    return None if numbers is None else "".join(map(_commands_of, numbers))


def _create(kind: type, location: str) -> gdb.Breakpoint:
    # Only a command's output can be captured. GDB would announce the host stub's line.
    run_quietly(f"python __import__('tilescope').gdb.breakpoints.{kind.__name__}({location!a})")
    return gdb.breakpoints()[-1]


def _on_code() -> list[gdb.Breakpoint]:
    kinds = (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT)
    return [each for each in gdb.breakpoints() if each.type in kinds]


class Breakpoints:
    def __init__(self) -> None:
        self._muted: list[gdb.BreakpointLocation] = []
        self._proxies: dict[str | int, gdb.Breakpoint] = {}
        self._early: set[int] = set()
        self._is_unloading = False
        self._spent: list[gdb.Breakpoint] = []
        self._leaving: gdb.Breakpoint | None = None
        self._is_own_change = False
        self._states: dict[int, tuple[int, int, bool]] = {}
        self._stopping: set[gdb.Breakpoint] = set()
        # Disabled for the length of a quiet step, which the core does not hear of.
        self._suspended: list[gdb.Breakpoint] = []
        self._later_proxies: tuple[list[str], list[int]] | None = None

    def notice_change(self, changed: gdb.Breakpoint) -> None:
        hits, ignored, was_enabled = self._states.get(changed.number, (0, 0, False))
        self._states[changed.number] = changed.hit_count, changed.ignore_count, changed.enabled
        # A stop's event lists the breakpoints whose conditions were false too.
        if changed.hit_count > hits and not ignored:
            self._stopping.add(changed)
        # GDB also tells of new addresses, at a moment when touching a breakpoint crashes it.
        if changed.enabled != was_enabled and changed.visible and not self._is_own_change:
            _core.notify("breakpoints")

    def notice_proxy_stop(self, _: gdb.StopEvent) -> None:
        stopping, self._stopping = self._stopping, set()
        if stopping and all(isinstance(each, Proxy) for each in stopping):
            if any(isinstance(each, Proxy) and each.has_caught for each in stopping):
                with contextlib.suppress(gdb.error):  # The stack may not unwind.
                    select_caught_frame()
            _core.unshielded(_core.notify, "proxy")
        elif any(each.is_valid() and _is_catch(each) for each in stopping):
            select_users_frame()
        elif (
            stopping and all(e.is_valid() and _is_plain(e) for e in stopping) and not is_emulated()
        ):
            _core.unshielded(_core.notify, "ordinary")

    def notice_resumption(self, _: gdb.ContinueEvent) -> None:
        with _deciding():
            _core.unshielded(_core.notify, "resuming")

    def notice_deletion(self, deleted: gdb.Breakpoint) -> None:
        """GDB lists it until this returns."""
        self._leaving = deleted
        try:
            if deleted.visible:
                _core.notify("breakpoints")
        finally:
            self._leaving = None

    @contextlib.contextmanager
    def _own_change(self) -> Iterator[None]:
        outer, self._is_own_change = self._is_own_change, True
        try:
            yield
        finally:
            self._is_own_change = outer

    def users_breakpoints(self) -> list[gdb.Breakpoint]:
        return [e for e in _on_code() if not isinstance(e, Proxy) and e is not self._leaving]

    def _is_enabled(self, which: gdb.Breakpoint) -> bool:
        return bool(which.enabled) or which in self._suspended

    def breakpoints(self) -> list[tuple[int, int, str | None]]:
        inferior = gdb.selected_inferior().num
        return [
            (each.number, place.address, each.condition)
            for each in self.users_breakpoints()
            if self._is_enabled(each)
            for place in each.locations
            if place.enabled and inferior in place.thread_groups
        ]

    def requests(self) -> list[tuple[int, str, bool, bool, int]]:
        return [
            (each.number, each.location, self._is_enabled(each), each.pending, each.hit_count)
            for each in self.users_breakpoints()
            if each.location
        ]

    def add_breakpoint(self, location: str) -> tuple[int, bool]:
        try:
            unparsed, _ = gdb.decode_line(location)
        except gdb.error as error:
            unparsed = None
            if classify(error) is not _core.NotFound:
                raise  # Anything else cannot be mended by loading more code.
        if unparsed:
            raise ValueError(
                f'"{unparsed}" is not part of a location. Use --where for a condition.'
            )
        with self._own_change():
            added = _create(TileBreakpoint, location)
            # The agent's frame means nothing to the user.
            if location == CATCH_LOCATION and not speaks_mi():
                added.silent = True
        return added.number, added.pending

    def set_proxies(self, locations: list[str], addresses: list[int]) -> None:
        """None is deleted, because GDB may be in the middle of a walk over its breakpoints."""
        if not (hasattr(gdb, "cuda") or is_emulated()) or self._is_unloading:
            return
        if self._suspended:
            self._later_proxies = locations, addresses
            return
        wanted: set[str | int] = {*locations, *addresses}
        for place in wanted - self._proxies.keys():
            self._proxies[place] = _create(Proxy, place if isinstance(place, str) else f"*{place}")
        for place, proxy in self._proxies.items():
            if proxy.enabled != (place in wanted):
                proxy.enabled = place in wanted

    @contextlib.contextmanager
    def renewing_proxies(self) -> Iterator[None]:
        """cuda-gdb never inserts a breakpoint at an address again once its code was unloaded."""
        places = [p for p, each in self._proxies.items() if isinstance(p, int) or not each.enabled]
        old = [self._proxies.pop(place) for place in places]
        try:
            yield
        finally:
            for proxy in old:
                proxy.delete()
            self._early |= {p for p in self._proxies if isinstance(p, int) and p not in places}

    def remake_early_proxies(self) -> None:
        while self._early:
            place = self._early.pop()
            # It goes first, or GDB would count the new one as inserted already.
            if (old := self._proxies.get(place)) and old.enabled:
                self._proxies.pop(place).delete()
                self._proxies[place] = _create(Proxy, f"*{place}")

    def notice_unloading(self, _: object) -> None:
        """The code is often loaded again at once, and GDB's breakpoints are stale until then."""
        self._is_unloading = True
        try:
            _core.notify("code")
        finally:
            self._is_unloading = False

    def count_hit(self, number: int) -> bool:
        found = numbered(number)
        if found.ignore_count:
            with self._own_change():
                found.ignore_count -= 1
            return False
        if found.temporary:
            self._spent.append(found)
        return True

    def delete_spent(self) -> None:
        while self._spent:
            if (spent := self._spent.pop()).is_valid():
                spent.delete()

    def run_commands(self, number: int) -> bool:
        # The commands of another breakpoint may have deleted it.
        exists = any(each.number == number for each in gdb.breakpoints())
        try:
            if exists and (commands := _commands_of(number)):
                gdb.execute(_CONTINUE.sub(_END_OF_COMMANDS, commands))
        except gdb.error as error:
            if _END_OF_COMMANDS in str(error):
                return True
            gdb.write(f"{error}\n", gdb.STDERR)
        return False

    def mute_breakpoints(self, address: int) -> bool:
        with self._own_change():
            for place in self._muted:
                place.enabled = True
            places = [place for each in _on_code() if each.enabled for place in each.locations]
            self._muted = [each for each in places if each.enabled and each.address == address]
            for place in self._muted:
                place.enabled = False
        return bool(self._muted)

    @contextlib.contextmanager
    def all_disabled(self) -> Iterator[None]:
        with self._own_change(), contextlib.ExitStack() as undo:
            undo.callback(self._end_suspension)
            for each in _on_code():
                if each.enabled:
                    undo.callback(setattr, each, "enabled", True)
                    self._suspended.append(each)
                    each.enabled = False
            yield

    def _end_suspension(self) -> None:
        self._suspended = []
        later, self._later_proxies = self._later_proxies, None
        if later:
            self.set_proxies(*later)

"""GDB's part in the emulator. include/tilescope/process.h says what each method must do."""

from __future__ import annotations

import contextlib
import shlex
import struct
from functools import partial

import gdb

from tilescope import _core
from tilescope.folders import FOLDER
from tilescope.gdb import holding, previews
from tilescope.gdb.output import run_quietly, speaks_mi
from tilescope.gdb.parameters import temporarily
from tilescope.gdb.stubs import Stubs
from tilescope.gdb.watchpoints import keep_to_tile

_GENERAL = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp"]
_GENERAL += [*(f"r{number}" for number in range(8, 16)), "rip", "eflags"]
_VECTORS = [f"xmm{number}" for number in range(16)]
_WORDS = [*_GENERAL, *(f"{name}.v2_int64[{half}]" for name in _VECTORS for half in (0, 1))]
_CONTEXT = struct.Struct(f"<{len(_WORDS)}Q")
_WORD_MASK = (1 << 64) - 1


stubs = Stubs()


def _answer_runtime() -> bool:
    stubs.catch_up()
    if not _core.runtime_stopped():
        return False
    # It uses this module.
    from tilescope.gdb.breakpoints import commands_of_catches

    # An editor gets no reason for a silent stop, and is told the frame before Tilescope is.
    accepted = _core.accept_stop(not speaks_mi())
    if _runtime_stop and speaks_mi():
        _runtime_stop.silent = not accepted
    commands = commands_of_catches() if accepted == "catch" else ""
    if _runtime_stop and (commands or _runtime_stop.commands):
        _runtime_stop.commands = commands or ""
    return commands is not None


class _RuntimeStop(gdb.Breakpoint):
    def __init__(self) -> None:
        super().__init__("tilescope_stop", internal=True)
        self.silent = True

    # Not a method, whose first line Ctrl-C could fail. The runtime takes silence for a detach.
    stop = staticmethod(partial(_core.shielded, _answer_runtime))


_runtimes: list[gdb.Objfile] = []
_runtime_stop: _RuntimeStop | None = None
# While `tile set emulate` is on: the process that was running when it was set, or -1.
_earlier_pid: int | None = None
_is_writing = False  # Tilescope is, and not the user.


def choose(is_on: bool) -> None:
    global _earlier_pid
    if is_on == (_earlier_pid is not None):
        return
    if is_on:
        _core.emulator_variables(FOLDER)  # It fails if the emulator is missing.
        if not gdb.parameter("startup-with-shell"):
            raise ValueError("GDB needs a shell for this. Use `set startup-with-shell on` first.")
        gdb.execute(f"set exec-wrapper {shlex.quote(f'{FOLDER}/tilescope')} emulate --")
    else:
        gdb.execute("unset exec-wrapper")
    _earlier_pid = gdb.selected_inferior().pid or -1 if is_on else None
    if is_emulated():
        previews.lend()
    else:
        previews.take_back()


def _is_chosen() -> bool:
    inferior = gdb.selected_inferior()
    if _earlier_pid is None or not inferior.pid:
        return _earlier_pid is not None
    is_native = inferior.connection is not None and "native" in inferior.connection.type
    return is_native and not inferior.was_attached and inferior.pid != _earlier_pid


def is_emulated() -> bool:
    here = gdb.current_progspace()
    return any(each.is_valid() and each.progspace == here for each in _runtimes) or _is_chosen()


def notice_breakpoint(added: gdb.Breakpoint) -> None:
    if is_emulated():
        stubs.notice_breakpoint(added)
        keep_to_tile(added)


def notice_write(change: gdb.MemoryChangedEvent) -> None:
    if not _is_writing and is_emulated():
        _core.notice_write(int(change.address), int(change.length))


def notice_code(objfile: gdb.Objfile) -> None:
    global _runtime_stop
    if objfile.lookup_global_symbol("tilescope_emulated", gdb.SYMBOL_VAR_DOMAIN):
        _runtimes[:] = [objfile, *(each for each in _runtimes if each.is_valid())]
    # When GDB attaches, it has yet to learn where the executable lies.
    is_placed = not gdb.selected_inferior().pid or objfile.filename != objfile.progspace.filename
    if is_placed and any(each.is_valid() for each in _runtimes):
        _runtime_stop = _runtime_stop or _RuntimeStop()
    # The runtime loads the kernels when GDB has long found its breakpoints in the program.
    if objfile.lookup_global_symbol("tilescope_translated", gdb.SYMBOL_VAR_DOMAIN):
        stubs.notice_code()
    is_program = objfile.filename == objfile.progspace.filename
    if is_program or gdb.selected_inferior().pid:
        previews.take_back()
    if is_program and is_emulated():
        previews.lend()


def _thread(os_id: int) -> gdb.InferiorThread:
    for thread in gdb.selected_inferior().threads():
        if thread.ptid[1] == os_id:
            return thread
    raise ValueError("The host thread that ran the device has ended.")


def _words() -> list[int]:
    read = gdb.newest_frame().read_register
    words = [int(read(name)) for name in _GENERAL]
    for name in _VECTORS:
        halves = read(name)["v2_int64"]
        words += int(halves[0]), int(halves[1])
    return [word & _WORD_MASK for word in words]


_passing = contextlib.ExitStack()


def _pass_faults(is_on: bool) -> None:
    _passing.close()
    if not is_on:
        return
    row = gdb.execute("info signals SIGSEGV", to_string=True).split("SIGSEGV")[1].split()
    stops, prints, passes = ("" if answer == "Yes" else "no" for answer in row[:3])
    handle = partial(gdb.execute, to_string=True)
    handle("handle SIGSEGV nostop noprint pass")
    _passing.callback(handle, f"handle SIGSEGV {prints}print {stops}stop {passes}pass")
    gdb.events.exited.connect(_stop_passing)
    _passing.callback(gdb.events.exited.disconnect, _stop_passing)


def _stop_passing(event: gdb.ExitedEvent) -> None:
    _passing.close()


class Cpu:
    _signal: str | None = None
    _skipped: tuple[tuple[gdb.Breakpoint, int], ...] = ()

    def notice_stop(self, event: gdb.StopEvent) -> None:
        self._signal = getattr(event, "stop_signal", None)
        holding.end_resumption()
        stubs.catch_up()
        if is_emulated() and not _core.current_fiber():
            stubs.skip_launch_code()

    def was_interrupted(self) -> bool:
        return self._signal in ("SIGINT", "SIGSTOP", "0")

    def stop_signal(self) -> str | None:
        return self._signal

    def fault_address(self) -> int:
        with contextlib.suppress(gdb.error), temporarily("language", "c"):
            return int(gdb.parse_and_eval("$_siginfo._sifields._sigfault.si_addr"))
        return 0

    def pass_faults(self, is_on: int) -> None:
        _pass_faults(bool(is_on))

    def is_emulated(self) -> bool:
        return is_emulated()

    def set_variable(self, name: str, value: str) -> None:
        gdb.execute(f"set environment {name} {value}")

    def symbol(self, name: str) -> int | None:
        # A command that fails here would give the prompt back while the program runs.
        with contextlib.suppress(gdb.error), temporarily("language", "c"):
            return int(gdb.parse_and_eval(f"(unsigned long)&'{name}'"))
        return None

    def read_memory(self, address: int, size: int) -> bytes:
        return bytes(gdb.selected_inferior().read_memory(address, size))

    def write_memory(self, address: int, contents: bytes) -> None:
        global _is_writing
        _is_writing = True
        try:
            gdb.selected_inferior().write_memory(address, contents)
        finally:
            _is_writing = False

    def selected_thread(self) -> int:
        thread = gdb.selected_thread()
        return int(thread.ptid[1]) if thread else 0

    def select_thread(self, os_id: int) -> None:
        _thread(os_id).switch()

    def get_registers(self, os_id: int) -> tuple[bytes, int]:
        with contextlib.ExitStack() as undo:
            if os_id != self.selected_thread():
                undo.callback(gdb.selected_frame().select)
                undo.callback(gdb.selected_thread().switch)
                self.select_thread(os_id)
            found = _CONTEXT.pack(*_words()), int(gdb.newest_frame().read_register("orig_rax"))
        return found

    def set_registers(self, context: bytes) -> None:
        # With an outer frame selected, GDB would write to that frame's saved registers.
        gdb.newest_frame().select()
        with temporarily("language", "c"):
            gdb.parse_and_eval("$orig_rax = -1")  # First, since it makes GDB read the rest anew.
            for name, new, old in zip(_WORDS, _CONTEXT.unpack(context), _words()):
                if new != old:
                    gdb.parse_and_eval(f"${name} = {new:#x}")

    def skip_next_hit(self, pc: int) -> None:
        for each, hits in self._skipped:
            if each.is_valid() and each.hit_count == hits:
                each.ignore_count = max(each.ignore_count - 1, 0)
        self._skipped = tuple(
            (each, each.hit_count)
            for each in gdb.breakpoints()
            if each.enabled and any(place.address == pc for place in each.locations) and pc
        )
        for each, _ in self._skipped:
            each.ignore_count += 1

    def hold_at(self, pc: int) -> None:
        holding.hold_at(pc)

    def resume(self) -> None:
        # cuda-gdb cannot hold the host's other threads.
        if hasattr(gdb, "cuda") or len(gdb.selected_inferior().threads()) == 1:
            run_quietly("continue")
        else:
            run_quietly("with scheduler-locking on -- continue")

    def step_over(self) -> None:
        run_quietly("next")

    def instructions(self, start: int, end: int) -> list[tuple[int, str]]:
        listing = gdb.selected_inferior().architecture().disassemble(start, end - 1)
        return [(each["addr"], each["asm"]) for each in listing]

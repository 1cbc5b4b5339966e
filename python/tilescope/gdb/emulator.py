"""GDB's part in the emulator. include/tilescope/process.h says what each method must do."""

from __future__ import annotations

import contextlib
import struct

import gdb

from tilescope import _core
from tilescope.gdb.output import run_quietly
from tilescope.gdb.parameters import temporarily

_GENERAL = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp"]
_GENERAL += [*(f"r{number}" for number in range(8, 16)), "rip", "eflags"]
_VECTORS = [f"xmm{number}" for number in range(16)]
_WORDS = [*_GENERAL, *(f"{name}.v2_int64[{half}]" for name in _VECTORS for half in (0, 1))]
_CONTEXT = struct.Struct(f"<{len(_WORDS)}Q")
_WORD_MASK = (1 << 64) - 1


class _RuntimeStop(gdb.Breakpoint):
    def __init__(self) -> None:
        super().__init__("tilescope_stop", internal=True)
        self.silent = True

    # Not a method, whose first line Ctrl-C could fail. The runtime takes silence for a detach.
    stop = _core.runtime_stopped


_runtimes: list[gdb.Objfile] = []
_runtime_stop: _RuntimeStop | None = None


def is_emulated() -> bool:
    return any(each.is_valid() and each.progspace == gdb.current_progspace() for each in _runtimes)


def notice_code(objfile: gdb.Objfile) -> None:
    global _runtime_stop
    if objfile.lookup_global_symbol("tilescope_emulated", gdb.SYMBOL_VAR_DOMAIN):
        _runtimes[:] = [objfile, *(each for each in _runtimes if each.is_valid())]
        _runtime_stop = _runtime_stop or _RuntimeStop()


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


class Cpu:
    _signal: str | None = None
    _skipped: tuple[tuple[gdb.Breakpoint, int], ...] = ()

    def notice_stop(self, event: gdb.StopEvent) -> None:
        self._signal = getattr(event, "stop_signal", None)

    def was_interrupted(self) -> bool:
        return self._signal in ("SIGINT", "SIGSTOP", "0")

    def stop_signal(self) -> str | None:
        return self._signal

    def is_emulated(self) -> bool:
        return is_emulated()

    def symbol(self, name: str) -> int | None:
        # A command that fails here would give the prompt back while the program runs.
        with contextlib.suppress(gdb.error), temporarily("language", "c"):
            return int(gdb.parse_and_eval(f"(unsigned long)&'{name}'"))
        return None

    def read_memory(self, address: int, size: int) -> bytes:
        return bytes(gdb.selected_inferior().read_memory(address, size))

    def write_memory(self, address: int, contents: bytes) -> None:
        gdb.selected_inferior().write_memory(address, contents)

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

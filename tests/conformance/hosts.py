"""Each debugger and target that the suite runs on, and how to say its stock commands."""

from harness import (
    CUDA_GDB,
    GDB_WITHOUT_GLIBC,
    Debugger,
    built_by_nvcc,
    compiled,
    emulated,
    other_debugger,
)
from lldb_harness import LLDB, LLDB_WITHOUT_GLIBC, Lldb


class Gdb(Debugger):
    def break_at(self, location, condition=None):
        return self(f"break {location}" + (f" if {condition}" if condition else ""))

    def run(self, arguments=""):
        return self(f"run {arguments}")

    def resume(self):
        return self("continue")

    def delete_breakpoints(self):
        return self("delete")


def debugger_for(kind, program):
    """For an emulated program. `kind` is "gdb", "cuda-gdb" or "lldb"."""
    if kind == "lldb":
        return Lldb(*LLDB_WITHOUT_GLIBC, program)
    return Gdb(*GDB_WITHOUT_GLIBC, program, executable=kind if kind == "gdb" else CUDA_GDB)


def gpu(source):
    return Gdb(compiled(source))


def emulator(kind, compiler, find_debugger, options=()):
    return lambda source: kind(
        *options, emulated(source, "-ccbin", compiler), executable=find_debugger()
    )


def preloaded(kind, find_debugger):
    """On what nvcc itself has built."""

    def load(source):
        debugger = kind(built_by_nvcc(source), executable=find_debugger())
        debugger("tile set emulate on")
        return debugger

    return load


# Debian's GDB and LLDB are the oldest that Tilescope supports. The newest read glibc's debug
# information, as do the debuggers in tests/emulator.
HOSTS = {
    "gdb-gcc": emulator(Gdb, "g++", lambda: "gdb", GDB_WITHOUT_GLIBC),
    "newest-gdb-nvcc": preloaded(Gdb, lambda: other_debugger("NEWEST_GDB")),
    "cudagdb-nvcc": preloaded(Gdb, lambda: CUDA_GDB),
    "newest-cudagdb-clang": emulator(Gdb, "clang++", lambda: other_debugger("CUDA_GDB_13_2")),
    "lldb-gcc": emulator(Lldb, "g++", lambda: LLDB, LLDB_WITHOUT_GLIBC),
    "newest-lldb-nvcc": preloaded(Lldb, lambda: other_debugger("NEWEST_LLDB")),
    "gpu": gpu,
}

"""Each debugger and target that the suite runs on, and how to say its stock commands."""

from harness import CUDA_GDB, Debugger, compiled, emulated, other_debugger
from lldb_harness import LLDB, Lldb


class Gdb(Debugger):
    def break_at(self, location, condition=None):
        return self(f"break {location}" + (f" if {condition}" if condition else ""))

    def run(self, arguments=""):
        return self(f"run {arguments}")

    def resume(self):
        return self("continue")

    def delete_breakpoints(self):
        return self("delete")


def gpu(source):
    return Gdb(compiled(source))


def emulator(kind, compiler, find_debugger):
    return lambda source: kind(emulated(source, "-ccbin", compiler), executable=find_debugger())


# Debian's GDB and LLDB are the oldest that Tilescope supports.
HOSTS = {
    "gdb-gcc": emulator(Gdb, "g++", lambda: "gdb"),
    "gdb-clang": emulator(Gdb, "clang++", lambda: "gdb"),
    "newest-gdb-gcc": emulator(Gdb, "g++", lambda: other_debugger("NEWEST_GDB")),
    "cudagdb-gcc": emulator(Gdb, "g++", lambda: CUDA_GDB),
    "newest-cudagdb-clang": emulator(Gdb, "clang++", lambda: other_debugger("CUDA_GDB_13_2")),
    "lldb-gcc": emulator(Lldb, "g++", lambda: LLDB),
    "lldb-clang": emulator(Lldb, "clang++", lambda: LLDB),
    "newest-lldb-clang": emulator(Lldb, "clang++", lambda: other_debugger("NEWEST_LLDB")),
    "gpu": gpu,
}

"""Each debugger and target that the suite runs on, and how to say its stock commands."""

from harness import CUDA_GDB, GDB_WITHOUT_GLIBC, Debugger, compiled, emulated, other_debugger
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


def gpu(source):
    return Gdb(compiled(source))


def emulator(kind, compiler, find_debugger, options=()):
    return lambda source: kind(
        *options, emulated(source, "-ccbin", compiler), executable=find_debugger()
    )


# Debian's GDB and LLDB are the oldest that Tilescope supports. The newest read glibc's debug
# information, as do the debuggers in tests/emulator.
HOSTS = {
    "gdb-gcc": emulator(Gdb, "g++", lambda: "gdb", GDB_WITHOUT_GLIBC),
    "gdb-clang": emulator(Gdb, "clang++", lambda: "gdb", GDB_WITHOUT_GLIBC),
    "newest-gdb-gcc": emulator(Gdb, "g++", lambda: other_debugger("NEWEST_GDB")),
    "cudagdb-gcc": emulator(Gdb, "g++", lambda: CUDA_GDB),
    "newest-cudagdb-clang": emulator(Gdb, "clang++", lambda: other_debugger("CUDA_GDB_13_2")),
    "lldb-gcc": emulator(Lldb, "g++", lambda: LLDB, LLDB_WITHOUT_GLIBC),
    "lldb-clang": emulator(Lldb, "clang++", lambda: LLDB, LLDB_WITHOUT_GLIBC),
    "newest-lldb-clang": emulator(Lldb, "clang++", lambda: other_debugger("NEWEST_LLDB")),
    "gpu": gpu,
}

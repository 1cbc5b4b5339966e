"""Each debugger and target that the suite runs on, and how to say its stock commands."""

import shutil

import pytest

from harness import CUDA_GDB, Debugger, compiled, emulated
from lldb_harness import Lldb


class Gdb(Debugger):
    def break_at(self, location, condition=None):
        return self(f"break {location}" + (f" if {condition}" if condition else ""))

    def run(self, arguments=""):
        return self(f"run {arguments}")

    def resume(self):
        return self("continue")

    def delete_breakpoints(self):
        return self("delete")

    def borrowed_settings(self):
        names = ["suppress-cli-notifications", "may-call-functions", "language"]
        return self.python(f"result = [gdb.parameter(name) for name in {names}]")


def gpu(source):
    if not shutil.which("nvidia-smi"):
        pytest.skip("there is no GPU")
    return Gdb(compiled(source))


HOSTS = {
    "gdb-gcc": lambda source: Gdb(emulated(source, "-ccbin", "g++"), executable="gdb"),
    "gdb-clang": lambda source: Gdb(emulated(source, "-ccbin", "clang++"), executable="gdb"),
    "cudagdb-gcc": lambda source: Gdb(emulated(source, "-ccbin", "g++"), executable=CUDA_GDB),
    "lldb-gcc": lambda source: Lldb(emulated(source, "-ccbin", "g++")),
    "lldb-clang": lambda source: Lldb(emulated(source, "-ccbin", "clang++")),
    "gpu": gpu,
}

#!/usr/bin/env python3
"""Times commands on the emulator in each debugger, as docs/reference/benchmarks.md tells."""

import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bench.figures import Figures  # noqa: E402
from conformance.hosts import HOSTS  # noqa: E402
from harness import at  # noqa: E402

EXPRESSIONS = ["gid", "a", "sum", "s[t]"]
SAMPLE = 32
MAIN_HOSTS = ["gdb-gcc", "cudagdb-nvcc", "lldb-gcc"]


def seconds(debugger, *commands):
    began = time.perf_counter()
    for command in commands:
        debugger(command)
    return time.perf_counter() - began


def print_loop(debugger):
    loop = [
        command
        for thread in range(SAMPLE)
        for command in (f"tile focus --thread {thread}", *(f"p {e}" for e in EXPRESSIONS))
    ]
    return seconds(debugger, *loop) * 1024 / SAMPLE


def emulator_commands(figures, host):
    rows = []
    with HOSTS[host]("ring_sum.cu") as debugger:
        debugger.break_at(at("ring_sum.cu", "START"))
        debugger.run("16 1024")
        debugger.delete_breakpoints()
        for tile in range(1, 10):
            row = {
                "tile focus": seconds(debugger, f"tile focus {tile} --thread {tile}"),
                "tile run-to": seconds(debugger, f"tile run-to {at('ring_sum.cu', 'LOOP')}"),
                "tile watch": seconds(debugger, f"tile watch {', '.join(EXPRESSIONS)}"),
                "tile next": seconds(debugger, "tile next"),
            }
            if figures.wants_baselines:
                row["print in each thread, scaled"] = print_loop(debugger)
            rows.append(row)
        # A command that failed would have been quick.
        assert debugger.column("--thread 3 s[t]") == [(9 * 1024 + 3) / 2]
    for work in rows[0]:
        figures.add(f"{host}: {work}", statistics.median(row[work] for row in rows))


if __name__ == "__main__":
    for name in sys.argv[1:] or [each for each in HOSTS if each != "gpu"]:
        Figures().run(emulator_commands, name)

#!/usr/bin/python3
"""Times commands on the emulator in each debugger. docs/benchmarks.md gives the method."""

import contextlib
import io
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from conformance.hosts import HOSTS  # noqa: E402
from harness import at  # noqa: E402

EXPRESSIONS = ["gid", "a", "sum", "s[t]"]
SAMPLE = 32


def milliseconds(debugger, *commands):
    began = time.perf_counter()
    for command in commands:
        debugger(command)
    return 1000 * (time.perf_counter() - began)


def measure(debugger):
    debugger.break_at(at("ring_sum.cu", "START"))
    debugger.run("16 1024")
    debugger.delete_breakpoints()
    rows = []
    for tile in range(1, 10):
        loop = [
            command
            for thread in range(SAMPLE)
            for command in (f"tile focus --thread {thread}", *(f"p {e}" for e in EXPRESSIONS))
        ]
        rows.append(
            {
                "tile focus": milliseconds(debugger, f"tile focus {tile} --thread {tile}"),
                "tile run-to": milliseconds(debugger, f"tile run-to {at('ring_sum.cu', 'LOOP')}"),
                "tile watch": milliseconds(debugger, f"tile watch {', '.join(EXPRESSIONS)}"),
                "tile next": milliseconds(debugger, "tile next"),
                "print in each thread, scaled": milliseconds(debugger, *loop) * 1024 / SAMPLE,
            }
        )
    return {work: statistics.median(row[work] for row in rows) for work in rows[0]}


for name in sys.argv[1:] or [each for each in HOSTS if each != "gpu"]:
    # The harness echoes each command.
    with contextlib.redirect_stdout(io.StringIO()), HOSTS[name]("ring_sum.cu") as host:
        figures = measure(host)
    print(f"{name}: " + "; ".join(f"{work} {ms:.1f} ms" for work, ms in figures.items()))

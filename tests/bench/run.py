#!/usr/bin/env python3
"""Times Tilescope beside its baselines, in one run. docs/benchmarks.md gives the method."""

import argparse
import contextlib
import io
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from harness import Debugger, at, compiled, init_line  # noqa: E402

EXPRESSIONS = "gid, a, sum, s[t]"
SAMPLE = 8 * 1024


def ring(mark):
    return at("ring_sum.cu", mark)


def prepare(debugger):
    debugger.timeout = 600
    debugger(f"source {Path(__file__).with_name('inside.py')}")
    return debugger


def timed(debugger, code):
    return debugger.python(f"result = seconds(lambda: {code})")


def command(debugger, text):
    return timed(debugger, f"gdb.execute({text!r}, to_string=True)")


def median(samples):
    return sorted(samples)[len(samples) // 2]


def report(work, ours, baseline=None, name=""):
    versus = f"  {name}: {baseline * 1000:.1f} ms, {baseline / ours:.2f}x" if baseline else ""
    print(f"{work:<46}{ours * 1000:9.1f} ms{versus}", file=sys.__stdout__, flush=True)


@contextlib.contextmanager
def fresh_dump(path):
    with Debugger() as debugger:
        prepare(debugger)(f"target cudacore {path}")
        yield debugger


def scaled_loop(debugger, loop):
    """cuda-gdb slows with each thread that it visits, so the whole loop would take hours."""
    lanes = debugger.python("lanes = all_lanes()\nresult = len(lanes)")
    return timed(debugger, loop.format(f"lanes[:{SAMPLE}]")) * lanes / SAMPLE


def dump_tile(path):
    ours, loop, floor = [], [], []
    for tile in range(10, 15):
        with fresh_dump(path) as debugger:
            debugger(f"tile focus {tile}")
            ours.append(command(debugger, f"tile watch --json {EXPRESSIONS}"))
            debugger(f"tile focus {tile + 100}")
            loop.append(timed(debugger, f"value_loop(focused_tile(), {EXPRESSIONS!r})"))
            debugger(f"tile focus {tile + 200}")
            floor.append(
                debugger.python("result = register_read_seconds(focused_tile(), 'cudbgCoreApi')")
            )
    report("dump: one tile as JSON", median(ours), median(loop), "Python loop")
    report("dump: one tile as JSON", median(ours), median(floor), "a register read per lane")


def dump_summary(path):
    with fresh_dump(path) as debugger:
        before = debugger.python("result = peak_megabytes()")
        ours = command(debugger, f"tile watch --tile all --summary {EXPRESSIONS}")
        growth = debugger.python("result = peak_megabytes()") - before
        loop = scaled_loop(debugger, f"value_loop({{}}, {EXPRESSIONS!r})")
        report(f"dump: --summary of the grid (+{growth:.0f} MB)", ours, loop, "Python loop, scaled")


def dump_grid(path):
    with fresh_dump(path) as debugger:
        ours = command(debugger, "tile stacks")
        report(
            "dump: tile stacks",
            ours,
            scaled_loop(debugger, "stack_loop({})"),
            "Python loop, scaled",
        )
    with fresh_dump(path) as debugger:
        ours = command(debugger, "tile threads")
    with fresh_dump(path) as debugger:
        report(
            "dump: tile threads", ours, command(debugger, "info cuda threads"), "info cuda threads"
        )


@contextlib.contextmanager
def stopped_at(mark):
    with Debugger(compiled("ring_sum.cu")) as debugger:
        prepare(debugger)(f"break {ring(mark)}")
        debugger("run")
        debugger("delete")
        yield debugger


def live_tables():
    with stopped_at("START") as debugger:
        runs, ours, loop, floor = [], [], [], []
        for tile in range(10, 19, 2):
            debugger(f"tile focus {tile}")
            runs.append(command(debugger, f"tile run-to {ring('LOOP')}"))
            ours.append(command(debugger, f"tile watch --json {EXPRESSIONS}"))
            floor.append(debugger.python("result = register_read_seconds(focused_tile())"))
            debugger(f"tile run-to --tile {tile + 1} {ring('LOOP')}")
            loop.append(timed(debugger, f"value_loop(focused_tile(), {EXPRESSIONS!r})"))
        report("live: run-to, 1024 threads", median(runs))
        report("live: one tile as JSON", median(ours), median(loop), "Python loop")
        report("live: one tile as JSON", median(ours), median(floor), "a register read per lane")


def driver_alone(work):
    with stopped_at("START") as debugger:
        return debugger.python(f"result = {work}")


def live_freeze():
    floor = driver_alone("sm_run_seconds()")
    with stopped_at("START") as debugger:
        debugger("tile focus 3")
        debugger(f"tile run-to {ring('LOOP')}")
        debugger("tile freeze")
        report(
            "live: continue past a frozen tile",
            command(debugger, "continue"),
            floor,
            "a call per SM",
        )
        assert debugger.value("done[0]") == "1999"


def live_grid():
    with stopped_at("START") as debugger:
        stock = command(debugger, "info cuda threads")
        for view in ("threads", "stacks"):
            report(
                f"live: tile {view}, full GPU",
                command(debugger, f"tile {view}"),
                stock,
                "info cuda threads",
            )
        debugger("tile focus 3")
        ours = [command(debugger, "tile next") for _ in range(7)]
        debugger("tile focus 4")
        stock = [command(debugger, "next") for _ in range(3)]
        report(
            f"live: tile next (slowest {max(ours) * 1000:.0f} ms)",
            median(ours),
            median(stock),
            "next, one warp",
        )


def reach_tile(setting):
    """From the kernel's first stop, since the stock condition cannot be set sooner."""
    with stopped_at("START") as debugger:
        debugger(setting)
        taken = command(debugger, "continue")
        assert debugger.value("blockIdx.x") == "1500"
        return taken


def live_break():
    stock = reach_tile(f"break {ring('STORE')} if blockIdx.x == 1500")
    ours = reach_tile(f"tile break {ring('STORE')} --tile 1500")
    work = "live: tile break, tile 1500, line 23"
    report(work, ours, stock, "break if")
    report(work, ours, driver_alone("wave_seconds(1500)"), "a stop per wave")
    report(
        "live: tile break, tile 1500, line 16", reach_tile(f"tile break {ring('LOOP')} --tile 1500")
    )


def live_trace():
    with Debugger(compiled("ring_sum.cu")) as debugger:
        plain = command(prepare(debugger), "run 264 1024")
        debugger(f'tile trace --output /dev/null {ring("STORE")} "%d %g", gid, sum')
        traced = command(debugger, "run 264 1024")
        report("live: a run with 270,336 threads traced", traced, plain, "untraced")


def start_up():
    def load():
        with Debugger(load=False) as debugger:
            return command(prepare(debugger), init_line())

    report("loading the plugin", median([load() for _ in range(5)]))


LIVE = [live_tables, live_freeze, live_grid, live_break, live_trace]
DUMP = [dump_tile, dump_summary, dump_grid]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dump", type=Path, help="a dump of ring_sum.cu at line 16, on a full GPU")
    parser.add_argument("--live", action="store_true", help="also measure on this machine's GPU")
    parser.add_argument(
        "--only", default="", help="a pattern for the names of the benchmarks to run"
    )
    options = parser.parse_args()
    chosen = [(start_up, ())]
    chosen += [(each, (options.dump,)) for each in DUMP if options.dump]
    chosen += [(each, ()) for each in LIVE if options.live]
    for benchmark, arguments in chosen:
        if re.search(options.only, benchmark.__name__):
            with contextlib.redirect_stdout(io.StringIO()):  # The harness echoes each command.
                benchmark(*arguments)


main()

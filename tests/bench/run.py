#!/usr/bin/env python3
"""Times Tilescope beside its baselines, in one run, as docs/reference/benchmarks.md tells."""

import argparse
import contextlib
import re
import sys
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bench import gates, overhead  # noqa: E402
from bench.figures import Figures  # noqa: E402
from harness import Debugger, at, compiled, init_line  # noqa: E402

EXPRESSIONS = "gid, a, sum, s[t]"
SAMPLE = 8 * 1024


WITHOUT_GATES = "tile set gates off"  # gates.py has the figures with them.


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


@contextlib.contextmanager
def fresh_dump(path):
    with Debugger() as debugger:
        prepare(debugger)(f"target cudacore {path}")
        yield debugger


def scaled_loop(debugger, loop):
    """cuda-gdb slows with each thread that it visits, so the whole loop would take hours."""
    lanes = debugger.python("lanes = all_lanes()\nresult = len(lanes)")
    return timed(debugger, loop.format(f"lanes[:{SAMPLE}]")) * lanes / SAMPLE


def dump_tile(figures, path):
    ours, loop, floor = [], [], []
    for tile in range(10, 15 if figures.wants_baselines else 11):
        with fresh_dump(path) as debugger:
            debugger(f"tile focus {tile}")
            ours.append(command(debugger, f"tile watch --json {EXPRESSIONS}"))
            if figures.wants_baselines:
                debugger(f"tile focus {tile + 100}")
                loop.append(timed(debugger, f"value_loop(focused_tile(), {EXPRESSIONS!r})"))
                debugger(f"tile focus {tile + 200}")
                read = "register_read_seconds(focused_tile(), 'cudbgCoreApi')"
                floor.append(debugger.python(f"result = {read}"))
    add_tile(figures, "dump", ours, loop, floor)


def add_tile(figures, target, ours, loop, floor):
    baselines = [("Python loop", loop), ("a register read per lane", floor)]
    medians = [(name, median(samples)) for name, samples in baselines if samples]
    figures.add(f"{target}: one tile as JSON", median(ours), *medians)


def dump_summary(figures, path):
    with fresh_dump(path) as debugger:
        before = debugger.python("result = peak_megabytes()")
        ours = command(debugger, f"tile watch --tile all --summary {EXPRESSIONS}")
        growth = debugger.python("result = peak_megabytes()") - before
        loop = figures.baseline(scaled_loop, debugger, f"value_loop({{}}, {EXPRESSIONS!r})")
    work = "dump: --summary of the grid"
    figures.add(work, ours, ("Python loop, scaled", loop), note=f"(+{growth:.0f} MB)")


def first_command(path, text):
    with fresh_dump(path) as debugger:
        return command(debugger, text)


def dump_grid(figures, path):
    with fresh_dump(path) as debugger:
        ours = command(debugger, "tile stacks")
        loop = figures.baseline(scaled_loop, debugger, "stack_loop({})")
    figures.add("dump: tile stacks", ours, ("Python loop, scaled", loop))
    ours = first_command(path, "tile threads")
    stock = figures.baseline(first_command, path, "info cuda threads")
    figures.add("dump: tile threads", ours, ("info cuda threads", stock))


@contextlib.contextmanager
def stopped_at(mark):
    with Debugger(compiled("ring_sum.cu")) as debugger:
        prepare(debugger)(WITHOUT_GATES)
        debugger(f"break {ring(mark)}")
        debugger("run")
        debugger("delete")
        yield debugger


def live_views(figures):
    with stopped_at("START") as debugger:
        live_grid(figures, debugger)
        live_tables(figures, debugger)


def live_grid(figures, debugger):
    stock = figures.baseline(command, debugger, "info cuda threads")
    for view in ("threads", "stacks"):
        ours = command(debugger, f"tile {view}")
        figures.add(f"live: tile {view}, full GPU", ours, ("info cuda threads", stock))
    debugger("tile focus 3")
    ours = [command(debugger, "tile next") for _ in range(7)]
    debugger("tile focus 4")
    stock = figures.baseline(lambda: median([command(debugger, "next") for _ in range(3)]))
    slowest = f"(slowest {max(ours) * 1000:.0f} ms)"
    figures.add("live: tile next", median(ours), ("next, one warp", stock), note=slowest)


def live_tables(figures, debugger):
    runs, ours, loop, floor = [], [], [], []
    for tile in range(10, 19, 2):
        debugger(f"tile focus {tile}")
        runs.append(command(debugger, f"tile run-to {ring('LOOP')}"))
        ours.append(command(debugger, f"tile watch --json {EXPRESSIONS}"))
        if figures.wants_baselines:
            floor.append(debugger.python("result = register_read_seconds(focused_tile())"))
            debugger(f"tile run-to --tile {tile + 1} {ring('LOOP')}")
            loop.append(timed(debugger, f"value_loop(focused_tile(), {EXPRESSIONS!r})"))
    figures.add("live: run-to, 1024 threads", median(runs))
    add_tile(figures, "live", ours, loop, floor)


def driver_alone(work):
    with stopped_at("START") as debugger:
        return debugger.python(f"result = {work}")


def live_freeze(figures):
    floor = figures.baseline(driver_alone, "sm_run_seconds()")
    with stopped_at("START") as debugger:
        debugger("tile focus 3")
        debugger(f"tile run-to {ring('LOOP')}")
        debugger("tile freeze")
        ours = command(debugger, "continue")
        assert debugger.value("done[0]") == "1999"
    figures.add("live: continue past a frozen tile", ours, ("a call per SM", floor))


def reach_tile(setting):
    """From the kernel's first stop, since the stock condition cannot be set sooner."""
    with stopped_at("START") as debugger:
        debugger(setting)
        taken = command(debugger, "continue")
        assert debugger.value("blockIdx.x") == "1500"
        return taken


def live_break(figures):
    stock = figures.baseline(reach_tile, f"break {ring('STORE')} if blockIdx.x == 1500")
    floor = figures.baseline(driver_alone, "wave_seconds(1500)")
    ours = reach_tile(f"tile break {ring('STORE')} --tile 1500")
    work = "live: tile break, tile 1500"
    figures.add(f"{work}, line 23", ours, ("break if", stock), ("a stop per wave", floor))
    if figures.wants_baselines:
        figures.add(f"{work}, line 16", reach_tile(f"tile break {ring('LOOP')} --tile 1500"))


def live_trace(figures):
    tiles = 264 if figures.wants_baselines else 16  # A full GPU takes 17 s.
    with Debugger(compiled("ring_sum.cu")) as debugger:
        prepare(debugger)(WITHOUT_GATES)
        plain = figures.baseline(command, debugger, f"run {tiles} 1024")
        debugger(f'tile trace --output /dev/null {ring("STORE")} "%d %g", gid, sum')
        traced = command(debugger, f"run {tiles} 1024")
    figures.add(f"live: a run with {tiles * 1024:,} threads traced", traced, ("untraced", plain))


def start_up(figures):
    def load():
        with Debugger(load=False) as debugger:
            return command(prepare(debugger), init_line())

    figures.add("loading the plugin", median([load() for _ in range(5)]))


LIVE = [live_views, live_trace, live_break, live_freeze]
DUMP = [dump_tile, dump_summary, dump_grid]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dump", type=Path, help="a dump of ring_sum.cu at line 16, on a full GPU")
    parser.add_argument("--live", action="store_true", help="also measure on this machine's GPU")
    parser.add_argument("--gates", action="store_true", help="also measure gates on this GPU")
    parser.add_argument("--run", action="store_true", help="also measure `tilescope run`")
    parser.add_argument(
        "--only", default="", help="a pattern for the names of the benchmarks to run"
    )
    options = parser.parse_args()
    chosen = [(start_up, ())]
    chosen += [(each, (options.dump,)) for each in DUMP if options.dump]
    chosen += [(each, ()) for each in LIVE if options.live]
    chosen += [(each, ()) for each in gates.ALL if options.gates]
    chosen += [(each, ()) for each in overhead.ALL if options.run]
    failed = []
    for benchmark, arguments in chosen:
        try:
            if re.search(options.only, benchmark.__name__):
                Figures().run(benchmark, *arguments)
        except Exception:
            traceback.print_exc()
            failed.append(benchmark.__name__)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()

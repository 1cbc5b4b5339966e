#!/usr/bin/env python3
"""Runs the benchmarks against this build and another, in turn, and prints the two side by side."""

import argparse
import re
import statistics
import sys
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import harness  # noqa: E402
from bench import emulator, races, ranks, run  # noqa: E402
from bench.figures import Samples  # noqa: E402


def compare(builds, rounds, benchmark, *arguments):
    sides = [(build, Samples()) for build in builds]
    for turn in range(rounds):
        for build, samples in sides[:: -1 if turn % 2 else 1]:
            with mock.patch.object(harness, "BUILD", build):
                samples.run(benchmark, *arguments)
    theirs, ours = (samples.seconds for _, samples in sides)
    for work in ours:
        ratio = statistics.median(ours[work]) / statistics.median(theirs[work])
        print(f"{work:<44}{spread(theirs[work])}{spread(ours[work])}{ratio:7.2f}", flush=True)


def spread(seconds):
    """The median, and half the range."""
    return f"{statistics.median(seconds) * 1000:10.1f} ±{(max(seconds) - min(seconds)) * 500:<7.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's folder")
    parser.add_argument("--dump", type=Path, help="a dump of ring_sum.cu at line 16, on a full GPU")
    parser.add_argument("--emulator", action="store_true", help="measure commands and race checks")
    parser.add_argument("--live", action="store_true", help="measure on this machine's GPU")
    parser.add_argument("--rounds", type=int, default=3, help="the runs of each build (default: 3)")
    parser.add_argument("--only", default="", help="a pattern for the names of the benchmarks")
    options = parser.parse_args()
    if not (options.other / "tilescope").exists():
        parser.error(f"{options.other} holds no build of Tilescope")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")

    chosen = [(run.start_up,)]
    if options.dump:
        chosen += [(each, options.dump) for each in [*run.DUMP, ranks.merge_ranks]]
    if options.emulator:
        chosen += [(emulator.emulator_commands, host) for host in emulator.MAIN_HOSTS]
        chosen += [(races.race_checks,)]
    if options.live:
        chosen += [(each,) for each in run.LIVE]
    print(f"{'Milliseconds':<44}{'other':>10}{'this':>19}{'this/other':>16}")
    for benchmark, *arguments in chosen:
        if re.search(options.only, benchmark.__name__):
            compare([options.other.resolve(), harness.BUILD], options.rounds, benchmark, *arguments)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times a merge of many ranks' reports, beside Python's json.load of the same files."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import harness  # noqa: E402
from bench.figures import Figures  # noqa: E402
from harness import Debugger, unpacked  # noqa: E402


def report_of(dump):
    with Debugger(timeout=600) as debugger:
        debugger(f"target cudacore {dump}")
        return debugger.json("report")


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(work):
    return statistics.median(seconds(work) for _ in range(3))


def load_all(files):
    for path in files:
        with path.open() as file:
            json.load(file)


def merge_ranks(figures, dump, ranks=1000):
    usual = report_of(dump)
    odd, odd_rank = report_of(unpacked("missing_warps")), ranks // 3
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{rank}.json") for rank in range(ranks)]
        for rank, path in enumerate(files):
            report = odd if rank == odd_rank else usual
            report["origin"].update(rank=rank, rank_from="RANK", ranks=ranks)
            path.write_text(json.dumps(report))

        def merge():
            job = subprocess.check_output([harness.BUILD / "tilescope", "report", "--json", *files])
            assert [each["rank"] for each in json.loads(job)["differs"]] == [odd_rank]

        ours = median_seconds(merge)
        baseline = figures.baseline(median_seconds, lambda: load_all(files))
        size = f"({sum(path.stat().st_size for path in files) / 1e6:.0f} MB)"
    figures.add(f"merging {ranks} ranks", ours, ("json.load alone", baseline), note=size)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=1000)
    parser.add_argument("--dump", help="the dump of all ranks but one (default: a small one)")
    options = parser.parse_args()
    Figures().run(merge_ranks, options.dump or unpacked("ring_sum_divergent"), options.ranks)


if __name__ == "__main__":
    main()

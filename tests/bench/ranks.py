#!/usr/bin/env python3
"""Times a merge of many ranks' reports, beside Python's json.load of the same files."""

import argparse
import contextlib
import io
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from harness import BUILD, Debugger, unpacked  # noqa: E402


def report_of(dump):
    with contextlib.redirect_stdout(io.StringIO()), Debugger(timeout=600) as debugger:
        debugger(f"target cudacore {dump}")
        return debugger.json("report")


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def load_all(files):
    for path in files:
        with path.open() as file:
            json.load(file)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=1000)
    parser.add_argument("--dump", help="the dump of all ranks but one (default: a small one)")
    options = parser.parse_args()
    usual = report_of(options.dump or unpacked("ring_sum_divergent"))
    odd, odd_rank = report_of(unpacked("missing_warps")), options.ranks // 3
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{rank}.json") for rank in range(options.ranks)]
        for rank, path in enumerate(files):
            report = odd if rank == odd_rank else usual
            report["origin"].update(rank=rank, rank_from="RANK", ranks=options.ranks)
            path.write_text(json.dumps(report))

        def merge():
            job = subprocess.check_output([BUILD / "tilescope", "report", "--json", *files])
            assert [each["rank"] for each in json.loads(job)["differs"]] == [odd_rank]

        pairs = [(seconds(merge), seconds(lambda: load_all(files))) for _ in range(3)]
        size = sum(path.stat().st_size for path in files)
    ours, baseline = map(statistics.median, zip(*pairs))
    print(f"Merge {options.ranks} ranks, {size / 1e6:.0f} MB: {ours * 1000:.0f} ms")
    print(f"json.load alone: {baseline * 1000:.0f} ms, {baseline / ours:.2f}x")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times `tilescope report` on a dump, beside the same report made through cuda-gdb."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bench.figures import Figures  # noqa: E402
from harness import BUILD, CUDA_GDB, init_line, report_in  # noqa: E402

REPORT = [BUILD / "tilescope", "report"]
PACKERS = {"gzip": ["gzip", "-c"], "zstd": ["zstd", "-c"], "xz": ["xz", "-1", "-T0", "-c"]}
MANY = 16


def measure(command, rounds, **options):
    """The median seconds, and the most resident megabytes of any one of its processes."""
    seconds, peak = [], 0
    for _ in range(rounds):
        began = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, status, usage = os.wait4(subprocess.Popen(command, **quiet, **options).pid, 0)
        seconds.append(time.perf_counter() - began)
        assert status == 0, f"{command} ended with {status}"
        peak = max(peak, usage.ru_maxrss * 1024 / 1e6)
    return statistics.median(seconds), peak


def check_equal(dump, stored, folder):
    page = folder / "page.html"
    measure([*REPORT, "--html", page, dump], 1, env={"PATH": ""})
    ours, theirs = report_in(page), json.loads(stored.read_text())
    assert all(ours[key] == theirs[key] for key in ("kernels", "findings", "roots", "threads"))


def read_dump(figures, dump, rounds, folder):
    stored = folder / "report.json"
    commands = [init_line(), f"target cudacore {dump}", f"tile report --output {stored}"]
    options = [word for command in commands for word in ("-ex", command)]
    theirs, their_peak = measure([CUDA_GDB, "-nx", "-batch", *options], rounds)
    check_equal(dump, stored, folder)
    ours, peak = measure([*REPORT, dump], rounds)
    figures.add(
        "one dump", ours, (f"cuda-gdb, in {their_peak:.0f} MB", theirs), note=f"in {peak:.0f} MB"
    )

    in_turn, _ = measure([*REPORT, "--jobs", "1", *[dump] * MANY], rounds)
    ours, _ = measure([*REPORT, *[dump] * MANY], rounds)
    figures.add(f"{MANY} dumps", ours, ("one at a time", in_turn))

    with dump.open("rb") as whole, (folder / "cut").open("wb") as cut:
        os.sendfile(cut.fileno(), whole.fileno(), 0, dump.stat().st_size - 64)
    ours, peak = measure([*REPORT, folder / "cut"], rounds)
    figures.add("with its end cut off", ours, note=f"in {peak:.0f} MB")

    for name, packer in PACKERS.items():
        with (folder / name).open("wb") as packed:
            subprocess.run([*packer, dump], stdout=packed, check=True)
        alone, _ = measure([name, "-dc", folder / name], rounds)
        ours, peak = measure([*REPORT, folder / name], rounds)
        figures.add(
            f"packed by {name}", ours, (f"{name} -dc alone", alone), note=f"in {peak:.0f} MB"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path, help="an unpacked dump")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Figures().run(read_dump, options.dump.resolve(), options.rounds, Path(folder))


if __name__ == "__main__":
    main()

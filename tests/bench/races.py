#!/usr/bin/env python3
"""The cost of race checking, in CPU time and in memory, beside the plain emulated run."""

import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bench.figures import Figures  # noqa: E402
from harness import emulated  # noqa: E402

TILES = {
    "saxpy": 4096,
    "reduce": 1024,
    "tiled_product": 128,
    "naive_product": 256,
    "histogram": 1024,
    "mixed_widths": 256,
    "vectors": 256,
    "quarter_warps": 256,
    "spin_lock": 1024,
}


def measure(program, kernel, tiles):
    """CPU seconds, and peak resident megabytes."""
    process = subprocess.Popen([program, kernel, str(tiles)])
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{kernel} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def plain_and_checked():
    return [emulated("races/speed.cu", *flags) for flags in ([], ["--races"])]


def race_checks(figures):
    programs = plain_and_checked()
    runs = range(3 if figures.wants_baselines else 1)
    for kernel, tiles in TILES.items():
        plain, checked = (min(measure(p, kernel, tiles) for _ in runs)[0] for p in programs)
        figures.add(f"{kernel}", plain)
        figures.add(f"{kernel} --races", checked, note=f"({checked / plain:.1f}x)")


def main():
    Figures().run(race_checks)
    programs = plain_and_checked()
    print(f"{'Memory':<30}{'plain':>10}{'--races':>10}")
    # These two touch the same memory however many tiles there are.
    for kernel in "reduce", "spin_lock":
        for tiles in 256, 4096:
            plain, checked = (measure(program, kernel, tiles)[1] for program in programs)
            print(f"{f'{kernel}, {tiles} tiles':<30}{plain:7.0f} MB{checked:7.0f} MB")


if __name__ == "__main__":
    main()

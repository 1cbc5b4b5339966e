#!/usr/bin/env python3
"""The emulator's speed and memory, beside plain C++, PoCL, Oclgrind and an earlier release.

Each figure is the least CPU time of a whole process, on one core unless it says otherwise.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from harness import BUILD, CACHE  # noqa: E402

HERE = Path(__file__).resolve().parent
SIZES = {"product": 512, "reduce": 2048, "add": 2048}
ONE_CORE = {"TILESCOPE_CORES": "1", "POCL_MAX_PTHREAD_COUNT": "1", "OCLGRIND_NUM_THREADS": "1"}
EMULATE = [BUILD / "tilescope", "emulate"]


class Cost(NamedTuple):
    seconds: float
    wall_seconds: float
    megabytes: float


def built(name, compiler, source, *flags):
    program, source = CACHE / "speed" / name, HERE / source
    program.parent.mkdir(exist_ok=True)
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        subprocess.run([*compiler, source, *flags, "-o", program], check=True)
    return program


def run_once(command, kernel, size, environment, limit=None):
    began = time.perf_counter()
    with subprocess.Popen(
        [*command, kernel, str(size)],
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))),
    ) as process:
        output = process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    expected = {"product": size, "reduce": 256, "add": 2, "stride": 1}[kernel]
    if process.returncode or float(output) != expected:
        sys.exit(f"{command[-1]} {kernel} {size} failed, or printed {output} for {expected}.")
    seconds = usage.ru_utime + usage.ru_stime
    return Cost(seconds, time.perf_counter() - began, usage.ru_maxrss / 1024)


def measure(command, kernel, size, environment=ONE_CORE):
    """A first run fills the caches of compiled code. Slow runs are not repeated."""
    run_once(command, kernel, 16, environment)
    costs = [run_once(command, kernel, size, environment)]
    while len(costs) < 5 and sum(each.seconds for each in costs) < 1:
        costs.append(run_once(command, kernel, size, environment))
    return Cost(*map(min, zip(*costs)))


def emulated(name, *flags):
    return built(name, ["nvcc", "-arch=sm_90"], "speed.cu", *flags)


def contenders(options):
    """Each has a function that builds it, and gives its command."""
    fast, debug = lambda: emulated("O3", "-O3", "-lineinfo"), lambda: emulated("G", "-g", "-G")
    rows = {
        "C++": lambda: [built("plain", ["g++", "-O2"], "speed_plain.cpp")],
        "-O3": lambda: [*EMULATE, fast()],
        "--races": lambda: [*EMULATE, "--races", fast()],
        "-G": lambda: [*EMULATE, debug()],
        # A debugger with no breakpoint to watch costs just this: lines, and the scheduler.
        "-G, with lines": lambda: ["env", "TILESCOPE_LINES=1", *EMULATE, debug()],
    }

    def opencl():
        return built("opencl", ["g++", "-O2"], "speed_opencl.cpp", "-lOpenCL")

    if Path("/usr/include/CL/cl.h").exists():
        if Path("/etc/OpenCL/vendors/pocl.icd").exists():
            rows["PoCL"] = lambda: [opencl()]
        if shutil.which("oclgrind"):
            rows["Oclgrind"] = lambda: ["oclgrind", opencl()]
    if options.earlier:
        cc = [options.earlier, "cc"]
        rows["earlier"] = lambda: [built("earlier", cc, "speed.cu")]
        rows["earlier --races"] = lambda: [built("earlier-races", cc, "speed.cu", "--races")]
    return {name: rows[name] for name in options.only or rows if name in rows}


def compare(options):
    print(f"{'':<18}" + "".join(f"{f'{kernel} {size}':>22}" for kernel, size in SIZES.items()))
    for name, build in contenders(options).items():
        # Oclgrind would take many minutes.
        shrink = max(options.shrink, 8 if name == "Oclgrind" else 1)
        line = f"{name:<18}"
        for kernel, size in SIZES.items():
            cost = measure(build(), kernel, size // shrink)
            line += f"{cost.seconds:11.3f} s{cost.megabytes:6.0f} MB"
        print(line + (f"  (sizes / {shrink})" if shrink > 1 else ""), flush=True)


def scale(options):
    command = [*EMULATE, emulated("O3", "-O3", "-lineinfo")]
    small, large = (measure(command, "stride", n // options.shrink).seconds for n in (1600, 5060))
    print(f"A strided loop: {small:.3f} s, and {large / small:.1f}x for ten times the data")
    size = 1024 // options.shrink
    one, every = (measure(command, "product", size, each).wall_seconds for each in (ONE_CORE, {}))
    cores = len(os.sched_getaffinity(0))
    print(f"product {size} by the clock: {one:.3f} s on one core, and {every:.3f} s on {cores}")
    for name, environment in ("", {}), (" with lines", {"TILESCOPE_LINES": "1"}):
        run_once(command, "add", 16, {**environment, **ONE_CORE})
        cost = run_once(command, "add", 256, environment, limit=2 << 30)
        print(
            f"add 256 under ulimit -v of 2 GB{name}: {cost.seconds:.3f} s, {cost.megabytes:.0f} MB"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--earlier", metavar="TILESCOPE", help="release 1's tilescope")
    parser.add_argument("--shrink", type=int, default=1, help="divide each size by a power of 2")
    parser.add_argument("--only", action="append", metavar="ROW", help='a row, or "scaling"')
    options = parser.parse_args()
    compare(options)
    if not options.only or "scaling" in options.only:
        scale(options)


if __name__ == "__main__":
    main()

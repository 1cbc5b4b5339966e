"""Builds the kernels of the GPU tests ahead, on all cores. A test builds one that is not listed."""

import os
from concurrent.futures import ThreadPoolExecutor

from random_expressions import OPEN, some_expressions, source_for

from harness import ROOT, compiled, emulated

LIBRARY = ("-DLIBRARY", "-shared", "-Xcompiler", "-fPIC")
# The doctor looks for the sources, so its program is built again when the checkout has moved.
BUILT_HERE = (f"-I{ROOT}",)
# The slowest to build come first.
DEBUG = """libraries vectors api/matrices api/processes data faults hangs homes launches loops
    matmul members portable races/shared relaunches ring_sum traps travel values"""
LINEINFO = "matmul ring_sum travel"


def main():
    jobs = [(compiled, f"{name}.cu") for name in DEBUG.split()]
    jobs += [(compiled, f"{name}.cu", "lineinfo") for name in LINEINFO.split()]
    jobs += [
        (compiled, source_for(some_expressions(120) + OPEN, "on_gpu")),
        (compiled, "launches.cu", "debug", LIBRARY),
        (compiled, "unbound.cu", "debug", BUILT_HERE),
        (emulated, "races/shared.cu", "--races"),
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for job in [pool.submit(*each) for each in jobs]:
            job.result()


if __name__ == "__main__":
    main()

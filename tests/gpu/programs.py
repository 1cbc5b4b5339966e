"""Builds the kernels of the GPU tests ahead, on all cores. A test builds one that is not listed."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from gate_tools import build_for_gpu
from random_expressions import OPEN, some_expressions, source_for

from harness import ROOT, SHARED_RUNTIME, compiled, emulated

LIBRARY = ("-DLIBRARY", "-shared", "-Xcompiler", "-fPIC")
# The doctor looks for the sources, so its program is built again when the checkout has moved.
BUILT_HERE = (f"-I{ROOT}",)
# The slowest to build come first.
DEBUG = """libraries vectors api/matrices api/processes calls causes data faults hangs homes
    launches loops matmul members numbered pipeline portable races/shared relaunches ring_sum
    tensors traps travel values walked"""
LINEINFO = "causes matmul pipeline ring_sum travel values"

# The tests and the benchmark of gates. A shared runtime makes a program a tenth of the size.
GATED = {
    "accesses": "debug optimised no_ptx",
    "counted": "debug optimised no_ptx debug_no_ptx",
    "late_tile": "debug",
    "not_numbers": "debug optimised",
    "undisturbed": "debug optimised",
}
AS_LIBRARY = (*SHARED_RUNTIME, "-shared", "-Xcompiler", "-fPIC")
AS_PTX, AS_FATBIN = ("-ptx",), ("-fatbin",)
WITH_HOST_VARIABLES = ("-g",)


def gate_jobs():
    jobs = [
        (compiled, f"{name}.cu", build, SHARED_RUNTIME)
        for name, builds in GATED.items()
        for build in builds.split()
    ]
    jobs += [
        (compiled, "counted.cu", "bare", flags) for flags in [(), AS_LIBRARY, AS_PTX, AS_FATBIN]
    ]
    jobs += [
        (compiled, f"{name}.cu", "lineinfo", WITH_HOST_VARIABLES) for name in ("train", "gemm")
    ]
    jobs += [(build_for_gpu, name) for name in ("on_gpu", "float_findings", "probe_conditions")]
    return [*jobs, *((compiled, f"{name}.cu") for name in ("train", "ring_sum", "sorting"))]


def other_jobs():
    jobs = [(compiled, f"{name}.cu") for name in DEBUG.split()]
    jobs += [(compiled, f"{name}.cu", "lineinfo") for name in LINEINFO.split()]
    jobs += [
        (compiled, source_for(some_expressions(120) + OPEN, "on_gpu")),
        (compiled, "launches.cu", "debug", LIBRARY),
        (compiled, "unbound.cu", "debug", BUILT_HERE),
        (emulated, "races/shared.cu", "--races"),
    ]
    return jobs


def main():
    """With the argument `gates`, it builds only their programs."""
    jobs = gate_jobs() if sys.argv[1:] == ["gates"] else other_jobs() + gate_jobs()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for job in [pool.submit(*each) for each in jobs]:
            job.result()


if __name__ == "__main__":
    main()

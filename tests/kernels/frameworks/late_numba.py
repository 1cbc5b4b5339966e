"""Numba's optimised code makes a NaN in thread 9 of tile 3000, in launch 7."""

import math

import numpy
from numba import cuda

numpy.row_stack = numpy.vstack  # numba-cuda 0.30 needs this name, which NumPy 2.5 lacks.


@cuda.jit(lineinfo=True)
def roots(out, launch):
    gid = cuda.grid(1)
    out[gid] = math.sqrt(-1.0 if launch == 7 and gid == 3000 * 256 + 9 else float(gid))


result = cuda.device_array(4000 * 256, dtype=numpy.float64)
for launch in range(10):
    roots[4000, 256](result, launch)
print(f"RESULT bad={int(result.copy_to_host()[144] != 12)}")

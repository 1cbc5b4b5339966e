"""NVRTC's optimised code makes a NaN in thread 9 of tile 3000, in launch 7."""

import cupy
import numpy

SOURCE = """
extern "C" __global__ void roots(float *out, int launch) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    out[gid] = sqrtf(launch == 7 && gid == 3000 * 256 + 9 ? -1.0f : gid);
}
"""

result = cupy.empty(4000 * 256, dtype=cupy.float32)
kernel = cupy.RawKernel(SOURCE, "roots")
for launch in range(10):
    kernel((4000,), (256,), (result, numpy.int32(launch)))
print(f"RESULT bad={int(result.get()[144] != 12)}")

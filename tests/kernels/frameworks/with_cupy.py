import cupy
import numpy

SOURCE = """
extern "C" __global__ void affine(int *out) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int twice = 2 * gid;
    float thrice = twice + gid;
    out[gid] = thrice + 1;
}
"""

result = cupy.empty(768, dtype=cupy.int32)
cupy.RawKernel(SOURCE, "affine", options=("-G",))((6,), (128,), (result,))
print(f"RESULT bad={(result.get() != 3 * numpy.arange(768) + 1).sum()}")

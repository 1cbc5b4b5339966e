import numpy
from numba import cuda

numpy.row_stack = numpy.vstack  # numba-cuda 0.30 needs this name, which NumPy 2.5 lacks.


@cuda.jit(debug=True, opt=False)
def affine(out):
    gid = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    twice = 2 * gid
    thrice = twice + gid
    result = thrice + 1
    out[gid] = result


on_gpu = cuda.device_array(768, dtype=numpy.int64)
affine[6, 128](on_gpu)
print(f"RESULT bad={(on_gpu.copy_to_host() != 3 * numpy.arange(768) + 1).sum()}")

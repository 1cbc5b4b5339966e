// Inlined into matmul.cu from another file, which makes cuda-gdb lose the lines of the calls.
#pragma once

__device__ __forceinline__ void wait_for_tile() {
    __syncthreads();
}

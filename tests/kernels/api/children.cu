#include "cases.h"

__global__ void parent(int *log, int depth) {
    *log = *log * 10 + depth;
    if (depth == 2)
        return;
    append<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 8);
    parent<<<1, 1>>>(log, depth + 1);
    append<<<0, 1>>>(log, 0);
    assert(cudaGetLastError() == cudaErrorInvalidConfiguration && !cudaGetLastError());
    append<<<1, 1>>>(log, 7);
}

CASE(a_kernel_ends_only_with_its_children) {
    int *log = managed_zeros();
    parent<<<1, 1>>>(log, 1);
    append<<<1, 1>>>(log, 9);
    OK(cudaDeviceSynchronize());
    assert(*log == 12789);
}

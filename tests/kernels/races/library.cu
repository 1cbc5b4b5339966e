// Synchronisation that CUDA's headers build from the primitives.
#include "cases.h"
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda_fp16.h>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

__global__ void group_of_eight(int *out, bool mended) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = 0;
    cg::this_thread_block().sync();
    s[t] = t; // group_of_eight 1
    cg::tiled_partition<8>(cg::this_thread_block()).sync();
    out[t] = s[t ^ (mended ? 4 : 8)]; // group_of_eight 2
}

__global__ void split_group_sync(int *out, bool mended) {
    cg::thread_block block = cg::this_thread_block();
    if (mended || threadIdx.x < 32)
        block.sync(); // split_group_sync 1
    else
        cg::sync(block); // split_group_sync 2
}

__global__ void arrive_and_wait(int *out, bool mended) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = 0;
    if (t == 0)
        init(&barrier, 64);
    __syncthreads();
    for (int round = 0; round < 3; round++) {
        s[t] = round; // arrive_and_wait 1
        barrier.arrive_and_wait();
        out[t] += s[63 - t]; // arrive_and_wait 2
        if (mended)
            barrier.arrive_and_wait();
    }
}

__global__ void halves(int *out, bool mended) {
    __shared__ __half sums[2];
    if (threadIdx.x < 2)
        sums[threadIdx.x] = __float2half(0); // halves 1
    if (mended)
        __syncthreads();
    atomicAdd(&sums[threadIdx.x % 2], __float2half(1)); // halves 2
}

__global__ void vectors(int *out, bool mended) {
    ((int4 *)out)[mended ? threadIdx.x : 0] = make_int4(1, 2, 3, threadIdx.x); // vectors 1 2
}

int main(int argc, char **argv) {
    const Case cases[] = {
        CASE(group_of_eight, 1, 64), CASE(split_group_sync, 1, 64), CASE(arrive_and_wait, 1, 64),
        CASE(halves, 1, 64),         CASE(vectors, 1, 64),
    };
    return run_cases(argc, argv, cases);
}

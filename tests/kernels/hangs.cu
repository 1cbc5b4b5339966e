// Kernels that never finish, one per way that users get stuck. The argument names the one to run.
#include "common.h"

__global__ void split_sync(int *out) {
    if (threadIdx.x == 0 && threadIdx.y == 0) {
        asm volatile("barrier.sync 1;"); // SYNC_FIRST
        out[0] = 1;
    } else {
        __syncthreads(); // SYNC_REST
        out[1] = 2;
    }
}

__global__ void missing_warps(int *flag) {
    int warp = threadIdx.x / 32;
    if (warp >= 6)
        return;
    if (warp == 5)
        WAIT_FOR(flag); // LATE_WARP
    __syncthreads();    // EARLY_WARPS
    flag[1] = warp;
}

__global__ void named_barrier(int *out) {
    if (threadIdx.x < 32) {
        asm volatile("bar.sync 2, 128;"); // PRODUCER
        out[0] = 1;
    } else {
        asm volatile("bar.sync 3, 128;"); // CONSUMER
        out[1] = 2;
    }
}

__global__ void grid_barrier(int *state) {
    if (threadIdx.x == 0) {
        if (atomicAdd(&state[1], 1) == gridDim.x - 1)
            state[0] = 1;
        WAIT_FOR(state); // GRID_SPIN
    }
    __syncthreads(); // GRID_SYNC
    state[2] = 1;
}

__device__ __noinline__ void wait_for_input(int *flag) {
    WAIT_FOR(flag); // SPIN_INPUT
}

__device__ __noinline__ void wait_for_room(int *flag) {
    WAIT_FOR(flag + 1); // SPIN_ROOM
}

__global__ void two_spins(int *flag) {
    if (threadIdx.x / 32 % 2)
        wait_for_input(flag); // CALL_INPUT
    else
        wait_for_room(flag); // CALL_ROOM
}

__global__ void short_mbarrier(int *out) {
    __shared__ unsigned long long arrivals;
    unsigned address = __cvta_generic_to_shared(&arrivals), done = 0;
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 65;" ::"r"(address));
    __syncthreads();
    asm volatile("{.reg .b64 s; mbarrier.arrive.shared.b64 s, [%0];}" ::"r"(address));
    unsigned long long began, now;
    READ_CLOCK(began);
    do {
        asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;" // MBARRIER
                     "selp.u32 %0, 1, 0, p;}"
                     : "=r"(done)
                     : "r"(address));
        READ_CLOCK(now);
    } while (!done && now - began < PATIENCE_NS);
    out[0] = 1;
}

int main(int argc, char **argv) {
    int *state = device_zeros<int>(4);
    if (chosen(argc, argv, "split_sync"))
        split_sync<<<1, dim3(16, 16)>>>(state);
    if (chosen(argc, argv, "missing_warps"))
        missing_warps<<<2, 256>>>(state);
    if (chosen(argc, argv, "named_barrier"))
        named_barrier<<<1, 96>>>(state);
    if (chosen(argc, argv, "grid_barrier")) {
        // One tile per SM, by shared memory, keeps the dump small.
        cudaFuncSetAttribute(grid_barrier, cudaFuncAttributeMaxDynamicSharedMemorySize, 120000);
        grid_barrier<<<500, 64, 120000>>>(state);
    }
    if (chosen(argc, argv, "two_spins"))
        two_spins<<<4, 256>>>(state);
    if (chosen(argc, argv, "short_mbarrier"))
        short_mbarrier<<<1, 64>>>(state);
    if (chosen(argc, argv, "two_kernels")) {
        cudaStream_t first, second;
        cudaFuncAttributes loaded; // A lazy load would wait for the first kernel to end.
        cudaFuncGetAttributes(&loaded, missing_warps);
        cudaStreamCreate(&first);
        cudaStreamCreate(&second);
        two_spins<<<3, 64, 0, first>>>(state);
        missing_warps<<<2, 256, 0, second>>>(state);
    }
    return finish();
}

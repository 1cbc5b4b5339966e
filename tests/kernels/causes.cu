// Hangs and faults whose cause triage must name. The argument names the one to run.
#include "common.h"

#include <cassert>
#include <cstdint>
#include <cuda/barrier>

#define KERNEL extern "C" __global__ void

// Masked loads from one row, as Triton writes them. The row is far outside the table.
KERNEL gather(float *table, long long row, int columns) {
    float *first = table + row * columns + threadIdx.x;
    __shared__ float largest[128];
    float top = 0;
#pragma unroll
    for (int step = 0; step < 8; step++)
        top = fmaxf(top, threadIdx.x + 128 * step < columns ? first[128 * step] : 0); // GATHER
    largest[threadIdx.x] = top;
    __syncthreads();
    *first = largest[127 - threadIdx.x];
}

// The last store keeps the address in its registers while the warp runs on.
KERNEL counts(int *bins, long long bin) {
    int *own = bins + (threadIdx.x == 3 ? bin : threadIdx.x);
    atomicAdd(own, 1); // COUNT
    WAIT_FOR(bins + 32);
    *own = 0;
}

__device__ __noinline__ void check_row(int row) {
    assert(row != 12345); // CHECK_ROW
}

KERNEL asserts(int rows, int *out) {
    int row = threadIdx.x;
    assert(row < rows && "too few rows"); // ASSERT
    check_row(row);
    out[row] = 1;
}

#if __CUDA_ARCH__ >= 900
__device__ __forceinline__ unsigned shared_address(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

// A macro, so that a waiting thread stands on its caller's line.
#define WAIT(barrier, parity)                                                                      \
    for (unsigned long long done_ = 0, began_ = clock64();                                         \
         !done_ && clock64() - began_ < PATIENCE_NS;)                                              \
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"                \
                 "selp.u64 %0, 1, 0, p; }"                                                         \
                 : "=l"(done_)                                                                     \
                 : "r"(shared_address(barrier)), "r"(parity))
#define INIT(barrier, count)                                                                       \
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(barrier)), "r"(count))
#define ARRIVE(barrier)                                                                            \
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory")
#endif

struct Ring {
    float values[3];
    struct {
        uint64_t filled[3], drained[3];
    } gates;
};

// Three stages in dynamic shared memory. The producer starts on `parity`, and 1 is right.
KERNEL ring(int rounds, int parity, float *out) {
#if __CUDA_ARCH__ >= 900
    extern __shared__ Ring rings[];
    auto &gates = rings->gates;
    for (int stage = 0; stage < 3 && threadIdx.x == 0; stage++) {
        INIT(&gates.filled[stage], 1);
        INIT(&gates.drained[stage], 32);
    }
    __syncthreads();
    int stage = 0, phase = 0;
    if (threadIdx.x == 32) {
#pragma unroll 1
        for (int round = 0; round < rounds; round++) {
            WAIT(&gates.drained[stage], phase ^ parity); // WAIT_DRAINED
            rings->values[stage] = round;
            ARRIVE(&gates.filled[stage]); // FILL
            if (++stage == 3)
                stage = 0, phase ^= 1;
        }
    } else if (threadIdx.x < 32) {
#pragma unroll 1
        for (int round = 0; round < rounds; round++) {
            WAIT(&gates.filled[stage], phase); // WAIT_FILLED
            out[round] = rings->values[stage];
            ARRIVE(&gates.drained[stage]); // DRAIN
            if (++stage == 3)
                stage = 0, phase ^= 1;
        }
    }
#endif
}

// The second warp leaves without arriving.
KERNEL leaves(int staying) {
#if __CUDA_ARCH__ >= 900
    __shared__ Ring whole;
    if (threadIdx.x == 0)
        INIT(&whole.gates.drained[1], 64);
    __syncthreads();
    if (threadIdx.x >= staying)
        return;
    ARRIVE(&whole.gates.drained[1]);  // ARRIVE_ONCE
    WAIT(&whole.gates.drained[1], 0); // WAIT_ONCE
#endif
}

// It announces `announced` bytes, and copies 1024. Only the alarm in finish() ends its wait.
KERNEL library_copy(const int4 *in, int announced, int4 *out) {
#if __CUDA_ARCH__ >= 900
    __shared__ int4 landed[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> gate;
    if (threadIdx.x == 0)
        init(&gate, blockDim.x);
    __syncthreads();
    cuda::barrier<cuda::thread_scope_block>::arrival_token token;
    if (threadIdx.x == 0) {
        cuda::device::memcpy_async_tx(landed, in, cuda::aligned_size_t<16>(1024), gate); // COPY
        token = cuda::device::barrier_arrive_tx(gate, 1, announced);                     // ANNOUNCE
    } else {
        token = gate.arrive(); // JOIN
    }
    gate.wait(std::move(token)); // WAIT_COPY
    out[threadIdx.x] = landed[threadIdx.x];
#endif
}

int main(int argc, char **argv) {
    float *floats = device_zeros<float>(4096);
    if (chosen(argc, argv, "gather"))
        gather<<<132, 128>>>(floats, 50000000, 1000);
    if (chosen(argc, argv, "counts"))
        counts<<<1, 32>>>((int *)floats, 1ll << 36);
    if (chosen(argc, argv, "asserts"))
        asserts<<<1, 64>>>(63, (int *)floats);
    if (chosen(argc, argv, "ring"))
        ring<<<1, 33, sizeof(Ring)>>>(10, 0, floats);
    if (chosen(argc, argv, "leaves"))
        leaves<<<1, 64>>>(32);
    if (chosen(argc, argv, "library_copy"))
        library_copy<<<1, 64>>>((int4 *)floats, 1040, (int4 *)floats);
    return finish();
}

// Loops that never end, and others that only look as if they might. The argument names the kernel.
#include "common.h"

struct range {
    int at, end;
};

__device__ __noinline__ int twice(int x) {
    return 2 * x;
}

__device__ __noinline__ void advance(int *index) {
    ++*index;
}

__device__ __noinline__ range rest_of(range whole) {
    return {whole.at, whole.end - 1};
}

extern "C" __global__ void endless_forgotten_step(int *out, int n) {
    int i = 0;
    while (i < 10)             // FORGOTTEN
        out[threadIdx.x] += i; // FORGOTTEN_BODY
}

extern "C" __global__ void endless_wrong_counter(int *out, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; i++)       // WRONG_COUNTER
            out[threadIdx.x] += twice(i); // WRONG_COUNTER_BODY
}

extern "C" __global__ void endless_with_barrier(int *out, int n) {
    for (size_t i = threadIdx.x; i < blockDim.x;) { // WITH_BARRIER
        if (out[i] % 2)
            out[i] *= 3;
        __syncthreads();
        out[i]++; // WITH_BARRIER_BODY
    }
}

extern "C" __global__ void endless_in_one_warp(int *out, int n) {
    float error = n;
    if (threadIdx.x < 32)
        while (error > 0.5f && n > 0) // ONE_WARP
            out[threadIdx.x]++;       // ONE_WARP_BODY
    __syncthreads();
    out[threadIdx.x] = 0;
}

extern "C" __global__ void finite_loops(int *out, int n) {
    for (int i = 0; i < n; i++)
        for (long j = n; j > i; j -= 2)
            out[threadIdx.x] += j; // NESTED
    for (int i = 0; i < n; advance(&i))
        out[threadIdx.x] += i; // BY_POINTER
    for (range left = {0, n}; left.end > 0; left = rest_of(left))
        out[threadIdx.x]++; // BY_STRUCT
    for (bool done = false; !done;)
        if (++out[threadIdx.x] > n) // BY_FLAG
            done = true;
    for (float x = n; x > 0.5f;)
        x /= 2; // BY_FLOAT
    for (int a = 0, b = n; a < n;) {
        int old = a; // BY_SWAP
        a = b;
        b = old;
    }
}

// It ends only for some n, and an optimiser gives the others a loop of their own.
extern "C" __global__ void some_rounds(int *out, int n) {
    while (true)
        if (++out[threadIdx.x] > 2 * n) // SOME_ROUNDS
            if (n > 0)
                break;
}

extern "C" __global__ void finite_volatile_sum(int *out, int n) {
    int sum = 0;
    for (int i = 0; i < 10 * n; i++)
        sum += ((volatile int *)out)[i % 64]; // VOLATILE_SUM
    out[64] = sum;
}

extern "C" __global__ void last_tile_left(int *out, int n) {
    long long began = clock64();
    if (blockIdx.x == 0)
        while (!*(volatile int *)out && clock64() - began < PATIENCE_NS)
            continue; // LAST_TILE
}

int main(int argc, char **argv) {
    int *out = device_zeros<int>(128);
#define LAUNCH(kernel, tiles)                                                                      \
    if (chosen(argc, argv, #kernel))                                                               \
    kernel<<<tiles, 64>>>(out, 10)
    LAUNCH(endless_forgotten_step, 1);
    LAUNCH(endless_wrong_counter, 1);
    LAUNCH(endless_with_barrier, 1);
    LAUNCH(endless_in_one_warp, 1);
    LAUNCH(finite_loops, 1);
    LAUNCH(some_rounds, 1);
    LAUNCH(finite_volatile_sum, 1);
    LAUNCH(last_tile_left, 8);
    return finish();
}

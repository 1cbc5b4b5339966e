// The kernel of tests/recordings. As in the model of the driver, a tile has two warps whose threads
// never diverge, and an SM holds two tiles. The argument is the number of tiles.
#include "common.h"

const int SHARED_BYTES = 100 * 1024;

__global__ void ring(unsigned *out, int rounds) {
    extern __shared__ unsigned shared[];
    int t = threadIdx.x;
    shared[t] = t; // START
    __syncthreads();
    unsigned sum = shared[t ^ 32]; // AFTER_BARRIER
    int left = rounds;
#pragma unroll 1
    do {
        sum += shared[left]; // BARRIER_LOOP
        __syncthreads();
    } while (--left);
    left = rounds;
#pragma unroll 1
    do
        sum = sum * 1664525u + 1013904223u; // PLAIN_LOOP
    while (--left);
    out[blockIdx.x * 64 + t] = sum; // STORE
}

int main(int, char **argv) {
    int tiles = atoi(argv[1]);
    cudaFuncSetAttribute(ring, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES);
    ring<<<tiles, 64, SHARED_BYTES>>>(device_zeros<unsigned>(tiles * 64), 3);
    return finish();
}

// A tiled product of two square matrices, whose size is the argument: 4096 gives 65,536 tiles.
#include "steps.h"

#include <cstdio>
#include <cstdlib>

constexpr int SIDE = 16;

__global__ void matmul(const float *a, const float *b, float *c, int n) {
    __shared__ float left[SIDE][SIDE], right[SIDE][SIDE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * SIDE + y; // START
    int column = blockIdx.x * SIDE + x;
    float sum = 0;
#pragma unroll 1
    for (int k = 0; k < n; k += SIDE) {
        left[y][x] = a[row * n + k + x];
        right[y][x] = b[(k + y) * n + column];
        wait_for_tile(); // ONLY_INLINED
        // NO_CODE
        for (int i = 0; i < SIDE; i++)
            sum += left[y][i] * right[i][x];
        __syncthreads();
    }
    sum = sqrtf(sum) + 1;      // SCALE
    c[row * n + column] = sum; // STORE
}

// The two warps of a tile reach their lines at the same instant.
__global__ void two_arms(volatile int *out) {
    if (threadIdx.x < 32)
        out[threadIdx.x] = 1; // FIRST_ARM
    else
        out[threadIdx.x] = 2; // SECOND_ARM
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 64;
    float *a, *c;
    cudaMalloc(&a, sizeof(float) * n * n);
    cudaMalloc(&c, sizeof(float) * n * n);
    cudaMemset(a, 0, sizeof(float) * n * n);
    matmul<<<dim3(n / SIDE, n / SIDE), dim3(SIDE, SIDE)>>>(a, a, c, n);
    for (int launch = 0; launch < 4; launch++)
        two_arms<<<8, 64>>>((int *)a);
    printf("RESULT %s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}

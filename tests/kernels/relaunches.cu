// One kernel is launched twice, in two shapes, with another between.
#include "common.h"

__global__ void fill(int *out) {
    int gid = blockIdx.x * 100 + threadIdx.x;
    __syncthreads();
    out[gid] = 1; // FILL
}

__global__ void clear(int *out) {
    int gid = blockIdx.x * 100 + threadIdx.x;
    __syncthreads();
    out[gid] = 0; // CLEAR
}

int main() {
    int *out = device_zeros<int>(400);
    fill<<<3, 8>>>(out);
    cudaDeviceSynchronize();
    clear<<<3, 8>>>(out);
    cudaDeviceSynchronize();
    fill<<<4, 12>>>(out);
    return finish();
}

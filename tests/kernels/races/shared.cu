// Races in shared memory. NVIDIA's racecheck is given the same program.
#include "cases.h"

__global__ void neighbour(int *out, bool mended) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = 0;
    __syncthreads();
    if (t == 3)
        s[t] = 7; // neighbour 1
    if (mended)
        __syncthreads();
    if (t == 40)
        out[blockIdx.x] = s[3]; // neighbour 2
}

__global__ void reuse(int *out, bool mended) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = t;
    __syncthreads();
    out[t] = s[t < 32 ? t + 32 : t]; // reuse 1
    if (mended)
        __syncthreads();
    s[t] = -1; // reuse 2
}

__global__ void one_slot(int *out, bool mended) {
    __shared__ int winner;
    if (!mended || threadIdx.x == 0)
        winner = threadIdx.x; // one_slot 1 2
    __syncthreads();
    out[threadIdx.x] = winner;
}

__global__ void transpose(int *out, bool mended) {
    __shared__ int s[8][8];
    int x = threadIdx.x, y = threadIdx.y;
    s[y][x] = 0;
    __syncthreads();
    if (y == 3 && x == 4)
        s[y][x] = 1; // transpose 1
    if (mended)
        __syncthreads();
    out[y * 8 + x] = s[x][y]; // transpose 2
}

__global__ void bytes(int *out, bool mended) {
    __shared__ __align__(4) char text[128];
    int t = threadIdx.x;
    if (t < 62)
        text[t] = t + 1; // bytes 1
    if (t == 63)
        *(short *)&text[mended ? 62 : 2] = -1; // bytes 2
    __syncthreads();
    out[t] = text[0];
}

__global__ void warp_sum(int *out, bool mended) {
    __shared__ volatile int s[64];
    int t = threadIdx.x;
    s[t] = s[t + 32] = 1;
    __syncwarp();
    for (int step = 16; step; step /= 2) {
        int sum = s[t] + s[t + step]; // warp_sum 1
        if (mended)
            __syncwarp();
        s[t] = sum; // warp_sum 2
        if (mended)
            __syncwarp();
    }
    out[t] = s[t];
}

__global__ void half_warps(int *out, bool mended) {
    __shared__ int s[32];
    int t = threadIdx.x;
    s[t] = 0;
    __syncthreads();
    s[t] = t + 1; // half_warps 1
    __syncwarp(t < 16 ? 0x0000ffff : 0xffff0000);
    out[t] = s[t ^ (mended ? 8 : 16)]; // half_warps 2
}

__global__ void across_warps(int *out, bool mended) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = 0;
    __syncthreads();
    s[t] = t + 1; // across_warps 1
    __syncwarp();
    out[t] = s[t ^ (mended ? 1 : 32)]; // across_warps 2
}

__global__ void dynamic_sum(int *out, bool mended) {
    extern __shared__ int partial[];
    int t = threadIdx.x;
    partial[t] = t;
    __syncthreads();
    for (int step = blockDim.x / 2; step; step /= 2) {
        if (t < step)
            partial[t] += partial[t + step]; // dynamic_sum 1 2
        if (mended)
            __syncthreads();
    }
    if (t == 0)
        out[blockIdx.x] = partial[0];
}

__global__ void histogram(int *out, bool mended) {
    __shared__ int bins[4];
    int t = threadIdx.x;
    if (t < 4)
        bins[t] = 0;
    __syncthreads();
    if (mended)
        atomicAdd(&bins[t % 4], 1);
    else
        bins[t % 4]++; // histogram 1 2
    __syncthreads();
    out[t] = bins[t % 4];
}

struct Point {
    float x, y, z;
};

__global__ void structs(int *out, bool mended) {
    __shared__ Point points[64];
    int t = threadIdx.x;
    Point mine = {1.f * t, 2, 3};
    points[t] = mine;
    __syncthreads();
    points[t].z = -1; // structs 1
    if (mended)
        __syncthreads();
    Point other = points[63 - t]; // structs 2
    out[t] = other.z;
}

int main(int argc, char **argv) {
    const Case cases[] = {
        CASE(neighbour, 3, 64),  CASE(reuse, 1, 64),
        CASE(one_slot, 1, 64),   CASE(transpose, 1, dim3(8, 8)),
        CASE(bytes, 1, 64),      CASE(warp_sum, 1, 32),
        CASE(half_warps, 1, 32), CASE(across_warps, 1, 64),
        CASE(histogram, 1, 64),  CASE(dynamic_sum, 2, 128, 128 * sizeof(int)),
        CASE(structs, 1, 64),
    };
    return run_cases(argc, argv, cases); // main
}

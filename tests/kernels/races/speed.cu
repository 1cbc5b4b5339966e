// Correct kernels that load the race detector in different ways: PROGRAM KERNEL TILES.
#include <cstdlib>
#include <cstring>

const int THREADS = 256, SIDE = 16, WIDTH = 256;

__global__ void saxpy(float *a, float *b) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    a[i] = 2 * b[i] + a[i];
}

__global__ void reduce(float *a, float *b) {
    __shared__ float s[THREADS];
    int t = threadIdx.x;
    s[t] = a[t];
    __syncthreads();
    for (int step = THREADS / 2; step; step /= 2) {
        if (t < step)
            s[t] += s[t + step];
        __syncthreads();
    }
    if (t == 0)
        atomicAdd(b, s[0]);
}

__global__ void tiled_product(float *a, float *b) {
    __shared__ float left[SIDE][SIDE], right[SIDE][SIDE];
    int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    float sum = 0;
    for (int k = 0; k < WIDTH; k += SIDE) {
        left[y][x] = a[y * WIDTH + k + x];
        right[y][x] = a[(k + y) * WIDTH + x];
        __syncthreads();
        for (int i = 0; i < SIDE; i++)
            sum += left[y][i] * right[i][x];
        __syncthreads();
    }
    b[blockIdx.x * THREADS + threadIdx.x] = sum;
}

__global__ void naive_product(float *a, float *b) {
    int x = threadIdx.x, y = blockIdx.x % WIDTH;
    float sum = 0;
    for (int k = 0; k < WIDTH; k++)
        sum += a[y * WIDTH + k] * a[k * WIDTH + x];
    b[blockIdx.x * THREADS + x] = sum;
}

__global__ void histogram(float *a, float *b) {
    for (int i = 0; i < 64; i++)
        atomicAdd(&b[(threadIdx.x * 7 + i) % 64], 1);
}

// One byte among the words makes the detector keep a record for each byte.
__global__ void mixed_widths(float *a, float *b) {
    __shared__ float s[THREADS];
    __shared__ bool is_even;
    s[threadIdx.x] = a[threadIdx.x];
    if (threadIdx.x == 0)
        is_even = blockIdx.x % 2 == 0;
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < THREADS; i++)
        sum += s[i];
    b[blockIdx.x * THREADS + threadIdx.x] = sum * is_even;
}

__global__ void vectors(float *a, float *b) {
    float4 *in = (float4 *)a, sum = {};
    for (int i = 0; i < 128; i++) {
        float4 next = in[i * 64 + threadIdx.x];
        sum.x += next.w;
    }
    b[blockIdx.x * THREADS + threadIdx.x] = sum.x;
}

__global__ void quarter_warps(float *a, float *b) {
    __shared__ float s[THREADS];
    int t = threadIdx.x;
    unsigned mask = 0xffu << (t & 24);
    for (int i = 0; i < 16; i++) {
        s[t] = i;
        __syncwarp(mask);
        float other = s[t ^ 1];
        __syncwarp(mask);
    }
}

__global__ void spin_lock(float *a, float *b) {
    while (atomicCAS((int *)a, 0, 1)) {
    }
    __threadfence();
    b[0]++;
    __threadfence();
    atomicExch((int *)a, 0);
}

int main(int, char **argv) {
    const struct {
        const char *name;
        void (*kernel)(float *, float *);
        bool grows;
    } kernels[] = {{"saxpy", saxpy, true},
                   {"reduce", reduce, false},
                   {"tiled_product", tiled_product, true},
                   {"naive_product", naive_product, true},
                   {"histogram", histogram, false},
                   {"mixed_widths", mixed_widths, true},
                   {"vectors", vectors, true},
                   {"quarter_warps", quarter_warps, false},
                   {"spin_lock", spin_lock, false}};
    int tiles = atoi(argv[2]);
    for (const auto &each : kernels) {
        if (strcmp(each.name, argv[1]))
            continue;
        size_t bytes = (WIDTH * WIDTH + (each.grows ? tiles * THREADS : 0)) * sizeof(float);
        float *a, *b;
        cudaMalloc(&a, bytes);
        cudaMalloc(&b, bytes);
        cudaMemset(a, 0, bytes);
        cudaMemset(b, 0, bytes);
        each.kernel<<<tiles, THREADS>>>(a, b);
        return cudaDeviceSynchronize();
    }
    return 2;
}

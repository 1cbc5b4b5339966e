// Kernels for the GPU and the emulator alike. The argument names the one to run.
#include <cstdio>
#include <cstring>
#include <cuda_fp16.h>

struct Particle {
    float3 position;
    short charge;
    bool is_alive;
};

__constant__ int weights[4] = {1, 10, 100, 1000};
__device__ int offset = 7;

template <class T> __device__ __noinline__ T scaled(const T &value, int factor) {
    T product = value * factor;
    return product; // SCALED
}

// 2x1x2 tiles of 5x4x2 threads.
__global__ void mixed(int *out) {
    __shared__ int board[8][5];
    extern __shared__ float spare[];
    int t = threadIdx.x + 5 * (threadIdx.y + 4 * threadIdx.z); // MIXED_START
    int tile = blockIdx.x + 2 * blockIdx.z;
    unsigned char small = 250 + t;
    long large = (1l << 40) * t - tile;
    int trio[3] = {t, -t, tile};
    __half narrow = __float2half(t * 0.25f);
    Particle particle = {make_float3(t, tile, 0.5f), (short)-t, t % 2 == 0};
    board[t / 5][t % 5] = 100 * tile + t;
    spare[t] = t + 0.5f;
    __syncthreads();
    int total = board[7 - t / 5][t % 5] + weights[t % 4] + offset; // MIXED_READY
    total = scaled(total, trio[2] + 1);
    out[40 * tile + t] = total + small + (int)(large >> 40) + particle.charge + (int)spare[39 - t] +
                         (int)__half2float(narrow);
}

__global__ void lanes(int *out) {
    int t = threadIdx.x; // LANES_START
    int down = __shfl_down_sync(~0u, t, 3, 8);
    int up = __shfl_up_sync(~0u, t, 2, 16);
    float across = __shfl_xor_sync(~0u, t * 0.5f, 5);
    long picked = __shfl_sync(~0u, (long)t << 33, 6, 4);
    unsigned thirds = __ballot_sync(~0u, t % 3 == 0);
    unsigned alike = __match_any_sync(~0u, t / 5);
    int least = __reduce_min_sync(~0u, 20 - t);
    int count = __syncthreads_count(t % 4 == 1);
    out[t] = down + up + (int)across + (int)(picked >> 33) + thirds + alike + least; // LANES_DONE
    out[t] += count;
}

__global__ void uneven(int *out) {
    int t = threadIdx.x; // UNEVEN_START
    if (t >= 96)
        return;
    int v = t;
    if (t & 1)
        v += 1000;                // UNEVEN_ODD
    __syncthreads();              // UNEVEN_BARRIER
    out[blockIdx.x * 96 + t] = v; // UNEVEN_STORE
}

// Tile 0 waits for tile 1, though not for ever.
__global__ void relay(volatile int *flag) {
    long long began = clock64(); // RELAY_START
    if (blockIdx.x == 1)
        *flag = 1;
    while (!*flag && clock64() - began < 60000000000ll) // RELAY_SPIN
        ;
    flag[1 + blockIdx.x] = 1; // RELAY_DONE
}

__global__ void wild(int *out) {
    long index = blockIdx.x == 1 && threadIdx.x == 5 ? 1l << 36 : 0; // WILD_START
    out[index] = 1;                                                  // WILD_STORE
    __threadfence();
    out[1] = out[index]; // WILD_DONE
}

int main(int, char **argv) {
    static int host[512];
    int *out;
    cudaMalloc(&out, sizeof host);
    cudaMemset(out, 0, sizeof host); // BEFORE_LAUNCH
    if (!strcmp(argv[1], "mixed"))
        mixed<<<dim3(2, 1, 2), dim3(5, 4, 2), 40 * sizeof(float)>>>(out); // LAUNCH
    if (!strcmp(argv[1], "lanes"))
        lanes<<<1, 64>>>(out);
    if (!strcmp(argv[1], "uneven"))
        uneven<<<3, 128>>>(out);
    if (!strcmp(argv[1], "relay"))
        relay<<<2, 64>>>(out);
    if (!strcmp(argv[1], "wild"))
        wild<<<2, 32>>>(out);
    if (!strcmp(argv[1], "refused"))
        lanes<<<1, 4096>>>(out); // REFUSED
    cudaError_t status = cudaDeviceSynchronize();
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    unsigned sum = 0;
    for (int value : host)
        sum += value;
    printf("RESULT %s, sum %u\n", cudaGetErrorString(status), sum); // AFTER_LAUNCH
}

// Every kind of variable, in a 3-D grid of 45-thread tiles whose threads wait in three places.
#include "common.h"
#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum Colour { RED, GREEN, BLUE = 7 };

struct Particle {
    float mass;
    short cell[3];
    double energy;
    unsigned kind : 3;
    int spin : 4;
};

__constant__ int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ long long epoch = -5000000000;
extern __shared__ float spill[];

__device__ __noinline__ int innermost(int seed, int *flag) {
    int mixed = seed * 7 + 1;
    WAIT_FOR(flag); // IN_INNERMOST
    return mixed;
}

// Holds many values across a call, so that it has to save its caller's registers.
__device__ __noinline__ int callee(int depth, const Particle &ref, int *flag) {
    int p = depth + 1, q = depth * 2, r = depth - 3, u = depth ^ 5, v = depth * depth;
    int scratch[2] = {depth, -depth};
    int below = innermost(depth, flag); // CALL_INNERMOST
    return below + p + q + r + u + v + scratch[depth & 1] + ref.cell[0];
}

template <class T, int N> __global__ void values(T *out, int *flag, Particle origin, T scale) {
    __shared__ T grid[N][5];
    int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    int b = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    int gid = b * 45 + t;
    const int limit = 40;
    char c = t * 9 - 100;
    unsigned char uc = t * 11;
    short sh = t * -700;
    unsigned short us = t * 1400;
    unsigned u = 4000000000u + t * 9000000u;
    long long ll = (t - 20) * 3000000007ll;
    unsigned long long ull = ~0ull - t;
    bool odd = t & 1;
    float f = t == 3 ? nanf("") : t == 4 ? INFINITY : t == 5 ? -INFINITY : (t - 10) * 0.1f;
    double d = (t - 7) / 3.0;
    Colour colour = t % 3 == 0 ? RED : t % 3 == 1 ? GREEN : BLUE;
    __half h = __float2half(t * 0.25f);
    __nv_bfloat16 bf = __float2bfloat16(t * -2.0f);
    float3 position = make_float3(t, t * 2, t * 3);
    int local[4];
    for (int i = 0; i < 4; i++)
        local[i] = primes[i] * t;
    Particle particle = origin;
    particle.cell[1] = t;
    particle.kind = t & 7;
    particle.spin = t % 16 - 8;
    T *in_shared = &grid[t / 5][t % 5];
    T *in_global = &out[gid];
    int *in_local = &local[t & 3];
    T *nowhere = nullptr;
    *in_shared = t * scale;
    *in_global = gid + epoch / 1000000000;
    spill[t] = -t;
    __syncthreads();
    if (t >= 43)
        return;
    int result;
    if (odd) {
        result = callee(t, particle, flag); // CALL_CALLEE
    } else if (t < limit) {
        int only_even = t * 100;
        WAIT_FOR(flag); // WAIT_EVEN
        result = only_even;
    } else {
        WAIT_FOR(flag); // WAIT_REST
        result = 0;
    }
    out[gid] = result + c + uc + sh + us + u + ll + ull + f + d + colour + __half2float(h) +
               __bfloat162float(bf) + position.y + *in_local + *in_shared + *in_global +
               (nowhere != nullptr) + b;
}

int main() {
    Particle origin = {1.5f, {10, 20, 30}, -0.125, 1, -1};
    values<float, 9><<<dim3(2, 3, 2), dim3(5, 3, 3), 64 * sizeof(float)>>>(
        device_zeros<float>(12 * 45), device_zeros<int>(1), origin, 0.5f);
    return finish();
}

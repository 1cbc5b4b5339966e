// Data that is hard to read in a stock debugger: matrices, packed types, look-alike addresses.
#include "common.h"
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>

extern __shared__ float panel[];

__global__ void data(float *field, int *flag) {
    __shared__ int counts[4][8];
    __shared__ unsigned short raw_halves[32];
    int t = threadIdx.x;
    counts[t / 8][t % 8] = t + 100 * blockIdx.x;
    raw_halves[t] = __half_as_ushort(__float2half(t * 0.5f));
    for (int i = t; i < 96; i += 32)
        panel[i] = i == 13 ? nanf("") : i == 14 ? INFINITY : i * 0.25f;
    for (int i = t; i < 4096; i += 32)
        field[i] = i / 64 - i % 64;
    double history[6];
    for (int i = 0; i < 6; i++)
        history[i] = t + i / 8.0;
    float4 quad = make_float4(t, 1.5f, -2, 0.25f);
    dim3 extent(t, 2, 3);
    uchar2 pair = make_uchar2(t, 200);
    __half2 halves = __floats2half2_rn(t, -0.5f);
    __nv_bfloat162 brains = __floats2bfloat162_rn(t, 3.0f);
    __nv_fp8_e4m3 tiny(t * 0.5f);
    __nv_fp8x2_e5m2 tiny_pair(make_float2(1.5f, -4));
    __nv_fp8x4_e4m3 tiny_quad(make_float4(1, 2, -0.5f, 448));
    __nv_fp4x2_e2m1 nibbles(make_float2(1.5f, -6));
    cuFloatComplex wave = make_cuFloatComplex(t, -1);
    unsigned packed = *(unsigned *)&halves;
    __syncthreads();
    WAIT_FOR(flag); // WAIT
    field[t] = history[t % 6] + quad.y + extent.x + pair.y + __low2float(halves) +
               __low2float(brains) + tiny.__x + tiny_pair.__x + tiny_quad.__x + nibbles.__x +
               wave.x + packed + counts[1][t % 8] + raw_halves[31 - t];
}

int main() {
    data<<<2, 32, 96 * sizeof(float)>>>(device_zeros<float>(4096), device_zeros<int>(1));
    return finish();
}

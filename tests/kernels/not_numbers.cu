// In each format, one thread of a late tile makes a NaN or, with the argument "inf", an infinity.
#include "common.h"
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

const int TILES = 3000, THREADS = 32, FRAGMENT = 16 * 16;

// Two matrices of ones, and for the culprit two more, which begin with its operands.
#define OPERANDS (in + (blockIdx.x == 2500 && threadIdx.x == 21) * 2 * FRAGMENT)
#define OWN (blockIdx.x * THREADS + threadIdx.x)

__global__ void doubles(const double *in, double *out) {
    double x = OPERANDS[0], y = OPERANDS[FRAGMENT];
    double product = x * y; // DOUBLE
    out[OWN] = product * 3;
}

__global__ void floats(const float *in, float *out) {
    float x = OPERANDS[0], y = OPERANDS[FRAGMENT];
    float quotient = x / y; // FLOAT
    out[OWN] = 2 * quotient + x;
}

__global__ void halves(const __half *in, __half *out) {
    __half x = OPERANDS[0], y = OPERANDS[FRAGMENT];
    out[OWN] = __hmul(x, y); // HALF
}

__global__ void bfloats(const __nv_bfloat16 *in, __nv_bfloat16 *out) {
    __nv_bfloat16 x = OPERANDS[0], y = OPERANDS[FRAGMENT];
    out[OWN] = __hmul(x, y); // BFLOAT
}

__global__ void matrices(const __half *in, __half *out) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, col_major> b;
    fragment<accumulator, 16, 16, 16, __half> c = {};
    in += (blockIdx.x == 2500) * 2 * FRAGMENT;
    load_matrix_sync(a, in, 16);
    load_matrix_sync(b, in + FRAGMENT, 16);
    mma_sync(c, a, b, c); // MATRIX
    store_matrix_sync(out + blockIdx.x * FRAGMENT, c, 16, mem_row_major);
}

__global__ void loaded(const float *in, float *out) {
    float x = OPERANDS[0], y = OPERANDS[FRAGMENT];
    float sum = x + y; // LOADED
    out[OWN] = sum;
}

template <class T> static void launch(void (*kernel)(const T *, T *), double x, double y) {
    T host[4 * FRAGMENT], *in = device_zeros<T>(4 * FRAGMENT);
    for (int index = 0; index < 4 * FRAGMENT; index++)
        host[index] = index == 2 * FRAGMENT ? x : index == 3 * FRAGMENT ? y : 1.0;
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    kernel<<<TILES, THREADS>>>(in, device_zeros<T>(TILES * FRAGMENT));
}

int main(int argc, char **argv) {
    bool overflows = chosen(argc, argv, "inf");
    launch(doubles, overflows ? 1e300 : INFINITY, overflows ? 1e200 : 0);
    launch(floats, overflows ? 12345 : 0, 0);
    launch(halves, overflows ? 4096 : INFINITY, overflows ? 512 : 0);
    launch(bfloats, overflows ? 1e30 : INFINITY, overflows ? 1e30 : 0);
    launch(matrices, overflows ? 4096 : INFINITY, overflows ? 512 : 0);
    launch(loaded, overflows ? INFINITY : NAN, 54321);
    printf("RESULT %s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}

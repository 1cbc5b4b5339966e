// What gates must leave as it is. The argument names a scenario.
#include "common.h"
#include <cuda_fp16.h>
#include <sys/wait.h>

const int TILES = 8, THREADS = 1024, COUNT = TILES * THREADS;

__device__ __noinline__ double blended(float x, double y) {
    double mixed = x * y + 0.1;
    return mixed / (y + 3);
}

// Its last bits change if a product is no longer fused with its sum, or newly is.
__global__ void rounding(float *out) {
    __shared__ float s[THREADS];
    int gid = blockIdx.x * THREADS + threadIdx.x; // BEGIN
    float x = 1 + gid / 977.0f;
    float product = x * 1.2345f;
    float fused = product + 0.333f;
    double wide = blended(fused, gid * 0.7);
    for (int pass = 0; pass < 2; pass++)
        x = x * fused - sqrtf(x * x + pass); // LOOP
    s[threadIdx.x] = x;
    __half narrow = __float2half(fused) * __float2half(0.3f) + __float2half(0.7f);
    __syncthreads();
    float curved = expf(-fused) * logf(fused) + sinf(product) * __half2float(narrow);
    out[gid] += s[threadIdx.x ^ 1] * 1e-3f + curved + (float)wide; // END
}

// clang-format off
#define SIX(work, a) work(a##0) work(a##1) work(a##2) work(a##3) work(a##4) work(a##5)
#define MANY(work, a) SIX(work, a##0) SIX(work, a##1) SIX(work, a##2) SIX(work, a##3)
#ifdef __CUDACC_DEBUG__
#define EACH_SUM(work) MANY(work, 1) work(2) work(3)
#else
#define EACH_SUM(work) MANY(work, 1) MANY(work, 2) SIX(work, 3)
#endif
// clang-format on
#define DECLARE(n) float sum##n = x * n;
#define MIX(n) x = (sum##n = sum##n * 0.5f + x * 0.01f) * 0.9f;
#define ADD(n) x += sum##n;

// It has no launch bounds, and nearly all of the 64 registers that 1024 threads can have.
__global__ void crowded(float *out, int rounds) {
    float x = threadIdx.x; // CROWDED
    EACH_SUM(DECLARE)
#pragma unroll 1
    for (; rounds; rounds--) {
        EACH_SUM(MIX)
        out[blockIdx.x * THREADS + threadIdx.x] += x; // CROWDED_STORE
    }
    EACH_SUM(ADD)
    out[blockIdx.x * THREADS + threadIdx.x] += x;
}

__global__ void endless(float *out, int limit) {
    int i = 0; // ENDLESS
    while (limit)
        out[threadIdx.x] += i++;
    out[threadIdx.x] = -1; // AFTER_ENDLESS
}

static void compute(const char *name) {
    static unsigned host[COUNT];
    float *out = device_zeros<float>(COUNT);
    rounding<<<TILES, THREADS>>>(out); // READY
    crowded<<<TILES, THREADS>>>(out, 3);
    cudaError_t launching = cudaGetLastError();
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    unsigned long digest = 0;
    for (unsigned bits : host)
        digest = digest * 1000003 + bits;
    printf("%s %s, digest %lx.\n", name, cudaGetErrorString(launching ?: status), digest);
    fflush(stdout);
}

int main(int argc, char **argv) {
    // Under a debugger the driver has a child too, which lives as long as the program.
    pid_t child = chosen(argc, argv, "fork") ? fork() : -1;
    if (!child) {
        alarm(30);
        compute("CHILD");
        return 0;
    }
    if (child > 0)
        waitpid(child, nullptr, 0);
    alarm(60);
    if (chosen(argc, argv, "endless"))
        endless<<<2, 64>>>(device_zeros<float>(64), 10);
    compute("RESULT");
    if (child > 0 && !(child = fork()))
        _exit(0);
    if (child > 0)
        waitpid(child, nullptr, 0);
}

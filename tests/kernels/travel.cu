// Ways a tile can fail to reach a line. The argument names the kernel to run.
#include "common.h"
#include <cooperative_groups.h>
#include <sys/prctl.h>

__device__ __forceinline__ int twice(int v) {
    return v * 2; // INLINED
}

template <int N> __device__ __noinline__ int plus(int v) {
    return v + N; // TEMPLATE
}

__global__ void branches(int *out) {
    int t = threadIdx.x; // BRANCHES_START
    int v = t;
    if (t >= 96)
        return;
    if (t < 32)
        v = twice(v) + plus<1>(v);
    else
        v = twice(v + 1) + plus<2>(v);
    if (t & 1)
        v += 1000;                // ODD_ARM
    __syncthreads();              // BRANCHES_BARRIER
    out[blockIdx.x * 96 + t] = v; // BRANCHES_STORE
}

// Tile 0 waits for tile 1.
__global__ void handoff(int *flag) {
    int role = blockIdx.x; // HANDOFF_START
    if (role == 0)
        WAIT_FOR(flag); // HANDOFF_SPIN
    else
        *(volatile int *)flag = 1;
    flag[1 + role] = 1; // HANDOFF_DONE
}

__global__ void __cluster_dims__(2) paired(int *out) {
    int t = threadIdx.x; // PAIRED_START
    cooperative_groups::this_cluster().sync();
    out[blockIdx.x * blockDim.x + t] = t; // PAIRED_DONE
}

__global__ void stray(int *out) {
    long index = blockIdx.x == 1 ? 1l << 36 : 0; // STRAY_START
    out[index] = 1;                              // STRAY_STORE
    __threadfence();
    out[1] = out[index]; // STRAY_DONE
}

// Counts without a look at memory or a clock.
__global__ void grind(unsigned *out, unsigned rounds) {
    unsigned x = threadIdx.x; // GRIND_START
    for (unsigned i = 0; i < rounds; i++)
        x = x * 1664525u + 1013904223u;
    out[threadIdx.x] = x; // GRIND_DONE
}

// Waits until a debugger raises the flag.
__global__ void gate(int *flag) {
    int t = threadIdx.x;
    WAIT_FOR(flag);
    flag[1 + blockIdx.x * blockDim.x + t] = 1; // GATE_OPEN
}

int main(int argc, char **argv) {
    int *out = device_zeros<int>(4096);
    if (chosen(argc, argv, "branches"))
        branches<<<4, 128>>>(out);
    if (chosen(argc, argv, "handoff"))
        handoff<<<2, 64>>>(out);
    if (chosen(argc, argv, "paired"))
        paired<<<4, 64>>>(out);
    if (chosen(argc, argv, "stray"))
        stray<<<2, 32>>>(out);
    if (chosen(argc, argv, "grind"))
        grind<<<2, 32>>>((unsigned *)out, argc > 2 ? atoi(argv[2]) : 1000);
    if (chosen(argc, argv, "gate")) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        gate<<<2, 64>>>(out);
    }
    finish();
    static int host[4096];
    long sum = 0;
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    for (int value : host)
        sum += value;
    printf("SUM %ld\n", sum);
}

// The kernels of tests/gates/on_gpu.c, which finds their lines by the words in capitals.

// Tiles have 64 threads.
extern "C" __global__ void reverse(int *out, int *sum) {
    __shared__ int s[64];
    int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    int tile = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    s[t] = tile * 64 + t; // SHARED
    __syncthreads();
    out[tile * 64 + t] = s[63 - t]; // STORE
    if (t == 5)
        atomicAdd(sum, tile); // ATOMIC
}

extern "C" __global__ void copy(int4 *out, const int4 *in) {
    __shared__ int4 s[64];
    unsigned mine = __cvta_generic_to_shared(&s[threadIdx.x]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(mine),
                 "l"(in + threadIdx.x)
                 : "memory");
    int4 v = s[threadIdx.x];
    asm volatile("st.v4.u32 [%0], {%1, %2, %3, 77};" ::"l"(out + threadIdx.x), "r"(v.x), "r"(v.y),
                 "r"(v.z));
}

extern "C" __global__ void spin(volatile int *flag, int *) {
    long long start = clock64();
    while (!*flag && clock64() - start < 4000000000LL) {
    }
}

// One of each shape of code that the CUDA target must recognise. It is never run.

#if __CUDA_ARCH__ == 800
#include <cuda/barrier>
#endif

#define KERNEL extern "C" __global__ void

KERNEL barriers(int *out, int id, int count) {
    __shared__ int s[64];
    s[threadIdx.x] = id;
    __syncthreads();
    out[0] = __syncthreads_count(s[count]);
    asm volatile("bar.sync 3, 64;");
    asm volatile("bar.arrive 4, 96;");
    asm volatile("bar.sync %0, 128;" ::"r"(id + threadIdx.y));
    asm volatile("bar.sync 5, %0;" ::"r"(count + threadIdx.y));
    asm volatile("bar.sync %0, %1;" ::"r"(id + threadIdx.z), "r"(count + threadIdx.z));
    asm volatile("bar.sync %0, 32;" ::"r"(id));
    asm volatile("barrier.sync 6;");
    if (threadIdx.x & 1)
        __syncwarp(count);
    out[1] = s[id];
}

KERNEL spins_on_volatile(volatile int *flag) {
    while (!flag[threadIdx.x]) {
    }
}

KERNEL spins_on_uniform(volatile int *flag) {
    while (!*flag) {
    }
}

KERNEL spins_on_acquire(int *flag) {
    for (int seen = 0; !seen;)
        asm volatile("ld.acquire.gpu.global.b32 %0, [%1];" : "=r"(seen) : "l"(flag));
}

KERNEL spins_on_lock(int *lock) {
    while (atomicCAS(lock, 0, 1)) {
    }
}

KERNEL spins_on_clock(long long end) {
    while (clock64() < end) {
    }
}

KERNEL spins_on_short_clock(unsigned end) {
    for (unsigned now = 0; now < end;)
        asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
}

KERNEL spins_on_timer(unsigned long long end) {
    for (unsigned long long now = 0; now < end;)
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
}

KERNEL spins_on_shared(int first) {
    __shared__ volatile int flag;
    flag = first;
    while (!flag)
        __nanosleep(100);
}

KERNEL sleeps(unsigned time) {
    __nanosleep(100);
    __nanosleep(time);
    __nanosleep(time + threadIdx.x);
}

KERNEL works(float *data, int count) {
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += 32)
        data[i] *= 2;
}

KERNEL accesses(float4 *wide, const double *__restrict__ fixed, char *bytes, int *counts, int at) {
    __shared__ int s[64];
    __shared__ unsigned long long big;
    int own[16];
    for (int i = 0; i < 16; i++)
        own[(i + at) % 16] = bytes[i + threadIdx.x];
    s[threadIdx.x] = own[at];
    int *anywhere = at ? s : counts;
    wide[threadIdx.x + 2] = wide[threadIdx.x + 100];
    anywhere[at] = anywhere[threadIdx.x] + __ldg(fixed + threadIdx.x);
    bytes[0] = atomicAdd(s + at, 2) + atomicCAS(s, 1, 2) + atomicExch(counts, 3) +
               atomicExch(anywhere, 4) + atomicCAS(anywhere, 1, 2) + atomicCAS(&big, 1, 2) +
               atomicAdd(&wide->x, 1) + atomicAdd((float *)anywhere, 1);
    atomicAdd(counts + threadIdx.x, 5);
    atomicAdd(&wide[threadIdx.x].y, 5);
}

KERNEL offsets(int *global, int at) {
    __shared__ int s[64];
    __shared__ float4 wide[64];
    volatile int *anywhere = at ? s : global;
    s[threadIdx.y + 1] = anywhere[3];
    wide[threadIdx.x + 1].y = anywhere[-2];
    ((volatile double *)s)[threadIdx.z + 2] = 1;
    __syncthreads();
    anywhere[5] = s[threadIdx.x + 2] + wide[threadIdx.y].x + (long long)at * global[-1];
    asm volatile("st.b32 [%0+24], %1;" ::"l"(anywhere), "r"(at));
}

KERNEL generic_offsets(unsigned long long *addresses) {
    asm volatile(
        "{ .reg .b32 v; ld.b32 v, [%0+-8]; st.b32 [%0+24], v; }" ::"l"(addresses[threadIdx.x]));
}

KERNEL matrices(float4 *out, unsigned a, unsigned b) {
    __shared__ uint4 s[32];
    unsigned address = __cvta_generic_to_shared(s + threadIdx.x);
    uint4 m;
    float4 sum = *out;
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(address), "l"(out));
#endif
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                 : "r"(address));
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(m.x + a), "r"(m.y + b), "r"(m.z + m.w));
    *out = sum;
    atomicExch((unsigned long long *)out + 4, a);
}

extern "C" __device__ __noinline__ int recurses(int depth, int *out) {
    long long wide = (long long)depth * *out;
    return depth ? recurses(depth - 1, out) * wide + (wide >> 32) : *out;
}

extern "C" __device__ __noinline__ int other(int depth, int *out) {
    return out[depth];
}

KERNEL calls(int *out, int way) {
    int (*chosen)(int, int *) = out[threadIdx.x] ? recurses : other;
    out[0] = recurses(way, out) + chosen(way, out);
}

KERNEL jumps(int *out, unsigned way) {
#define JUMP(index)                                                                                \
    asm volatile("{ ways: .branchtargets a, b, c, d; brx.idx %0, ways; a: st.u32 [%1], 1; "        \
                 "b: st.u32 [%1+4], 2; c: st.u32 [%1+8], 3; d: }" ::"r"(index),                    \
                 "l"(out))
    JUMP(way);
    JUMP(threadIdx.x);
}

#if __CUDA_ARCH__ == 800
KERNEL spins_on_library_barrier(int count) {
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> gate;
    if (!threadIdx.x)
        init(&gate, count);
    __syncthreads();
    gate.arrive_and_wait();
}
#endif

#if __CUDA_ARCH__ >= 800
KERNEL spins_on_parity(unsigned address, int parity) {
    for (int done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; "
                     "selp.b32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(address), "r"(parity));
}

KERNEL spins_on_even_parity(unsigned address) {
    for (int done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; "
                     "selp.b32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(address));
}
#endif

#if __CUDA_ARCH__ >= 900
KERNEL works_between_waits(float *data, unsigned address, int count) {
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; "
                     "@!p bra again; }" ::"r"(address),
                     "r"(i & 1));
        data[i] *= 2;
    }
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
}

KERNEL spins_on_mbarrier(int count) {
    __shared__ unsigned long long gate;
    unsigned address = __cvta_generic_to_shared(&gate);
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address), "r"(count));
    for (int done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; "
                     "selp.b32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(address));
}

KERNEL __cluster_dims__(2) cluster_barrier() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
}
#endif

#if __CUDA_ARCH__ >= 1000
KERNEL widest_accesses(double *data) {
#define COPY(how, from, to)                                                                        \
    asm volatile("{ .reg .f64 a, b, c, d; ld" how ".global.v4.f64 {a, b, c, d}, [%0+" #from "]; "  \
                 "st.global.v4.f64 [%0+" #to "], {a, b, c, d}; }" ::"l"(data + 4 * threadIdx.x))
    COPY("", 0, 2048);
    COPY("", -64, -4096);
    COPY("", 2000000, 8000000);
    COPY(".relaxed.gpu", -2000000, -8000000);
}
#endif

// Asynchronous copies, fences, barriers and clusters. The assembly is in macros, so that a finding
// has the kernel's own line.
#include "cases.h"

#define SHARED(pointer) "r"((unsigned)__cvta_generic_to_shared(pointer))
#define PTX(text, ...) asm volatile(text ";" ::__VA_ARGS__ : "memory")
#define COPY(to, from) PTX("cp.async.ca.shared.global [%0], [%1], 4", SHARED(to), "l"(from))
#define COMMIT() PTX("cp.async.commit_group")
#define WAIT(pending) PTX("cp.async.wait_group " #pending)
#define LOAD(to, from, bytes, barrier)                                                             \
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3]",  \
        SHARED(to), "l"(from), "r"(bytes), SHARED(barrier))
#define STORE(to, from, bytes)                                                                     \
    PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group",  \
        "l"(to), SHARED(from), "r"(bytes))
#define CLUSTER_SYNC() PTX("barrier.cluster.arrive; barrier.cluster.wait")
#define MULTIPLY(d, matrix)                                                                        \
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "    \
                 "{%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0; wgmma.commit_group.sync.aligned;"       \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                  \
                 : "l"(__cvta_generic_to_shared(matrix) / 16 | 8ull << 16 | 16ull << 32)           \
                 : "memory")

typedef unsigned long long mbarrier;

__device__ void initialise(mbarrier *barrier, int count) {
    if (threadIdx.x == 0)
        PTX("mbarrier.init.shared.b64 [%0], %1", SHARED(barrier), "r"(count));
    __syncthreads();
}

__device__ void expect(mbarrier *barrier, int bytes) {
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1", SHARED(barrier), "r"(bytes));
}

__device__ void await(mbarrier *barrier, int parity) {
    for (int has_ended = 0; !has_ended;)
        asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                     "selp.b32 %0, 1, 0, p;}"
                     : "=r"(has_ended)
                     : SHARED(barrier), "r"(parity)
                     : "memory");
}

__device__ unsigned in_tile(void *pointer, int rank) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : SHARED(pointer), "r"(rank));
    return address;
}

__global__ void no_wait(int *out, bool mended) {
    __shared__ int s[64];
    int t = threadIdx.x;
    for (int round = 0; round < 2; round++) {
        COPY(&s[t], &out[t]); // no_wait 1
        COMMIT();
        if (mended)
            WAIT(0);
        __syncthreads();
        out[64 + t] += s[63 - t]; // no_wait 2
        __syncthreads();
    }
}

__global__ void no_commit(int *out, bool mended) {
    __shared__ int s;
    COPY(&s, out); // no_commit 1
    if (mended)
        PTX("cp.async.wait_all");
    WAIT(0);
    out[1] = s; // no_commit 2
}

__global__ void late_wait(int *out, bool mended) {
    __shared__ int s[64];
    int t = threadIdx.x;
    COPY(&s[t], &out[t]); // late_wait 1
    COMMIT();
    __syncthreads();
    WAIT(0);
    out[64 + t] = s[mended ? t : t & 32]; // late_wait 2
}

__global__ void one_stage_short(int *out, bool mended) {
    __shared__ int s[3][64];
    int t = threadIdx.x;
    for (int step = 0; step < 9; step++) {
        COPY(&s[step % 3][t], &out[64 * step + t]); // one_stage_short 1
        COMMIT();
        if (mended)
            WAIT(2);
        WAIT(3);
        __syncthreads();
        if (step >= 2)
            out[1024 + t] += s[(step - 2) % 3][63 - t]; // one_stage_short 2
        __syncthreads();
    }
}

__global__ void changed_source(int *out, bool mended) {
    __shared__ int s;
    COPY(&s, out); // changed_source 1
    COMMIT();
    int old = *(volatile int *)out;
    if (mended)
        WAIT(0);
    out[0] = old + 1; // changed_source 2
}

__global__ void copy_after_arrival(int *out, bool mended) {
    __shared__ int s[2][64];
    __shared__ mbarrier full;
    int t = threadIdx.x;
    initialise(&full, 64);
    COPY(&s[0][t], &out[t]);
    PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0]", SHARED(&full));
    COPY(&s[1][t], &out[t]); // copy_after_arrival 1
    __syncthreads();
    await(&full, 0);
    out[64 + t] = s[!mended][63 - t]; // copy_after_arrival 2
}

__global__ void other_mbarrier(int *out, bool mended) {
    __shared__ alignas(16) int s[2][64];
    __shared__ mbarrier full[2];
    initialise(&full[0], 1);
    initialise(&full[1], 1);
    for (int stage = 0; stage < 2 && threadIdx.x == 63; stage++) {
        expect(&full[stage], 256);
        LOAD(s[stage], out, 256, &full[stage]); // other_mbarrier 1
    }
    await(&full[!mended], 0);
    out[64 + threadIdx.x] = s[0][threadIdx.x]; // other_mbarrier 2
}

__global__ void too_few_bytes(int *out, bool mended) {
    __shared__ alignas(16) int s[64];
    __shared__ mbarrier full;
    initialise(&full, 1);
    if (threadIdx.x == 0) {
        expect(&full, mended ? 256 : 64);
        LOAD(s, out, 256, &full); // too_few_bytes 1
    }
    await(&full, 0);
    out[64 + threadIdx.x] = s[threadIdx.x]; // too_few_bytes 2
}

__global__ void stale_parity(int *out, bool mended) {
    __shared__ alignas(16) int s[64];
    __shared__ mbarrier full;
    initialise(&full, 1);
    for (int round = 0; round < 4; round++) {
        if (threadIdx.x == 0) {
            expect(&full, 256);
            LOAD(s, out, 256, &full); // stale_parity 1
        }
        await(&full, mended ? round % 2 : 0);
        out[64 + threadIdx.x] += s[threadIdx.x]; // stale_parity 2
        __syncthreads();
    }
}

__global__ void __cluster_dims__(2) multicast(int *out, bool mended) {
    __shared__ alignas(16) int s[4];
    __shared__ mbarrier full;
    initialise(&full, 1);
    CLUSTER_SYNC();
    expect(&full, 16);
#define TO_BOTH                                                                                    \
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "        \
    "[%0], [%1], 16, [%2], 3"
    if (blockIdx.x == 0)
        PTX(TO_BOTH, SHARED(s), "l"(out), SHARED(&full)); // multicast 1
    if (mended || blockIdx.x == 0)
        await(&full, 0);
    out[8 + blockIdx.x] = s[0]; // multicast 2
    CLUSTER_SYNC();
}

__global__ void reused_source(int *out, bool mended) {
    __shared__ alignas(16) int s[64];
    for (int round = 0; round < 3; round++) {
        s[threadIdx.x] = round; // reused_source 1
        __syncthreads();
        if (threadIdx.x == 0) {
            STORE(out + 64 * round, s, 256); // reused_source 2
            if (mended)
                PTX("cp.async.bulk.wait_group.read 0");
            PTX("cp.async.bulk.wait_group 3");
        }
        __syncthreads();
    }
}

__global__ void only_read(int *out, bool mended) {
    __shared__ alignas(16) int s[4];
    s[0] = s[1] = s[2] = s[3] = 1;
    STORE(out, s, 16); // only_read 1
    PTX("cp.async.bulk.wait_group.read 0");
    if (mended)
        PTX("cp.async.bulk.wait_group 0");
    out[8] = out[0]; // only_read 2
}

__global__ void busy_operand(int *out, bool mended) {
    __shared__ alignas(128) int s[512];
    float d[4] = {};
    for (int index = threadIdx.x; index < 512; index += 128)
        s[index] = 0;
    __syncthreads();
    MULTIPLY(d, s); // busy_operand 1
    if (mended)
        PTX("wgmma.wait_group.sync.aligned 0");
    PTX("wgmma.wait_group.sync.aligned 1");
    __syncthreads();
    s[threadIdx.x] = 1; // busy_operand 2
}

// The warpgroup needs no barrier after its own waits.
__global__ void unfilled_operand(int *out, bool mended) {
    __shared__ alignas(128) int s[512];
    float d[4] = {};
    for (int index = threadIdx.x; index < 512; index += 128)
        COPY(&s[index], &out[index]); // unfilled_operand 1
    if (mended)
        PTX("cp.async.wait_all");
    MULTIPLY(d, s); // unfilled_operand 2
    PTX("wgmma.wait_group.sync.aligned 0");
}

__global__ void early_sum(int *out, bool mended) {
    __shared__ alignas(128) int s[512];
    float d[4] = {}, e[4] = {};
    for (int index = threadIdx.x; index < 512; index += 128)
        s[index] = 0;
    __syncthreads();
    MULTIPLY(d, s); // early_sum 1
    MULTIPLY(e, s);
    if (mended)
        PTX("wgmma.wait_group.sync.aligned 1");
    asm volatile("" : "+f"(d[1]));
    out[threadIdx.x] = d[1] * 3; // early_sum 2
    PTX("wgmma.wait_group.sync.aligned 0");
}

__global__ void __cluster_dims__(2) sent_value(int *out, bool mended) {
    __shared__ int s;
    __shared__ mbarrier full;
    initialise(&full, 1);
    CLUSTER_SYNC();
    unsigned to = in_tile(&s, !blockIdx.x), barrier = in_tile(&full, !blockIdx.x);
#define SEND "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], 7, [%1]"
    PTX(SEND, "r"(to), "r"(barrier)); // sent_value 1
    expect(&full, 4);
    if (mended)
        await(&full, 0);
    CLUSTER_SYNC();
    out[blockIdx.x] = s; // sent_value 2
}

__global__ void __cluster_dims__(1, 2) peer_read(int *out, bool mended) {
    __shared__ int s[32];
    int t = threadIdx.x, *theirs = (int *)__cluster_map_shared_rank(s, !blockIdx.y);
    s[t] = t; // peer_read 1
    __syncthreads();
    if (mended)
        CLUSTER_SYNC();
    atomicAdd(out, theirs[t]); // peer_read 2
    CLUSTER_SYNC();
}

__global__ void __cluster_dims__(2) peer_write(int *out, bool mended) {
    __shared__ int s;
    __shared__ mbarrier full;
    initialise(&full, 1);
    CLUSTER_SYNC();
    unsigned barrier = in_tile(&full, !blockIdx.x);
    *(int *)__cluster_map_shared_rank(&s, !blockIdx.x) = 1; // peer_write 1
    PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0]", "r"(barrier));
    if (mended)
        await(&full, 0);
    out[blockIdx.x] = s; // peer_write 2
    CLUSTER_SYNC();
}

__global__ void no_acquire(int *out, bool mended) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        out[8 + blockIdx.x] = 1; // no_acquire 1
        __threadfence();
        is_last = atomicAdd(out, 1) == gridDim.x - 1;
    }
    __syncthreads();
    mended ? __threadfence() : __threadfence_block();
    if (is_last)
        out[64 + threadIdx.x] = out[8 + threadIdx.x]; // no_acquire 2
}

__global__ void no_release(int *out, bool mended) {
    if (blockIdx.x == 0) {
        out[1] = 1; // no_release 1
        if (mended)
            PTX("st.release.gpu.b32 [%0], 1", "l"(out));
        else
            PTX("st.relaxed.gpu.b32 [%0], 1", "l"(out));
        return;
    }
    for (int flag = 0; !flag;)
        asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(flag) : "l"(out) : "memory");
    out[2] = out[1]; // no_release 2
}

// The first word is a status that holds its own data, and the second is data that needs a fence.
__global__ void volatile_data(int *out, bool mended) {
    volatile int *words = out;
    if (blockIdx.x == 0) {
        words[0] = 5 << 8 | 1;
        words[1] = 6; // volatile_data 1
        if (mended)
            __threadfence();
        words[2] = 1;
        return;
    }
    while (!(words[0] & 1)) {
    }
    out[8] = words[0] >> 8;
    while (!words[2]) {
    }
    out[9] = words[1]; // volatile_data 2
}

__global__ void no_barrier(int *out, bool mended) {
    __shared__ int s[64];
    int t = threadIdx.x;
    for (int round = 0; round < 3; round++) {
        s[t] = round; // no_barrier 1
        if (mended)
            __syncthreads();
        out[t] += s[63 - t]; // no_barrier 2
        if (mended)
            __syncthreads();
    }
}

// Only the first warp reads too far, while the second has yet to write.
__global__ void past_the_written(int *out, bool mended) {
    __shared__ int s[128];
    int t = threadIdx.x;
    s[t] = t;
    out[t] = s[mended || t ? t : 100]; // past_the_written 2
}

__global__ void bit_fields(int *out, bool mended) {
    __shared__ struct { int low : 4, high : 4; } s[32];
    __shared__ int masks[32];
    int t = threadIdx.x;
    s[t].low = t;
    if (mended)
        masks[t] = 0;
    __syncthreads();
    masks[t] |= 1 << t; // bit_fields 2
    __syncthreads();
    out[t] = s[31 - t].low + masks[31 - t];
}

#define LOADER(t)                                                                                  \
    s[t - 32] = 1;                                                                                 \
    __threadfence_block();                                                                         \
    atomicAdd(&loaded, 1)
#define CONSUMER(t)                                                                                \
    while (atomicAdd(&loaded, 0) < 32) {                                                           \
    }                                                                                              \
    __threadfence_block();                                                                         \
    out[t] = s[t];                                                                                 \
    mended ? __syncwarp() : __syncthreads()

__global__ void loader_first(int *out, bool mended) {
    __shared__ int s[32], loaded;
    if (threadIdx.x == 0)
        loaded = 0;
    __syncthreads();
    if (threadIdx.x >= 32) {
        LOADER(threadIdx.x); // loader_first 1
    } else {
        CONSUMER(threadIdx.x); // loader_first 2
    }
}

__global__ void loader_last(int *out, bool mended) {
    __shared__ int s[32], loaded;
    if (threadIdx.x == 0)
        loaded = 0;
    __syncthreads();
    if (threadIdx.x < 32) {
        CONSUMER(threadIdx.x); // loader_last 2
    } else {
        LOADER(threadIdx.x); // loader_last 1
    }
}

__global__ void return_after(int *out, bool mended) {
    if (threadIdx.x < (mended ? 64 : 16)) {
        __syncthreads(); // return_after 2
        if (out[100])
            return;
    }
    out[threadIdx.x] = 1; // return_after 1
}

__global__ void uneven_stride(int *out, bool mended) {
    int sum = 0;
    for (int index = threadIdx.x; index < (mended ? 128 : 100 + out[999]); index += 64) {
        sum += out[index];
        __syncthreads(); // uneven_stride 2
    }
    out[128 + threadIdx.x] = sum; // uneven_stride 1
}

__global__ void lone_thread(int *out, bool mended) {
    if (threadIdx.x == 0 && !mended)
        out[0] = __syncthreads_or(1); // lone_thread 1
    else
        __syncthreads(); // lone_thread 2
}

// Its own warp's reads must not push the far one out of the records.
__global__ void older_read(int *out, bool mended) {
    __shared__ int s;
    if (threadIdx.x == 0)
        s = 1;
    __syncthreads();
    if (threadIdx.x == 0 || threadIdx.x >= 32)
        out[threadIdx.x] = s; // older_read 1
    mended ? __syncthreads() : __syncwarp();
    if (threadIdx.x == 63)
        s = 2; // older_read 2
}

// These return early, wherever the source has that branch.

__global__ void retire(int *out, bool) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = 1;
    for (int half = out[0] + 32; half; half /= 2) {
        __syncthreads();
        if (t >= half) {
            out[1 + t] = s[t];
            return;
        }
        int sum = s[t] + s[t + half];
        __syncthreads();
        s[t] = sum;
    }
    atomicAdd(out + 100, s[0]);
}

// An optimiser makes one store of these two.
__global__ void leave_first(int *out, bool) {
    __shared__ int s[64];
    int t = threadIdx.x;
    if (t >= 40) {
        out[t] = 0;
        return;
    }
    s[t] = t;
    __syncthreads();
    out[t] = s[39 - t];
}

__global__ void leave_last(int *out, bool) {
    __shared__ int s[64];
    int t = threadIdx.x;
    if (t < 40) {
        s[t] = t;
        __syncthreads();
        out[t] = s[39 - t];
    } else {
        out[t] = 0;
    }
}

int main(int argc, char **argv) {
    const Case cases[] = {
        CASE(no_wait, 1, 64),
        CASE(no_commit, 1, 1),
        CASE(late_wait, 1, 64),
        CASE(one_stage_short, 1, 64),
        CASE(changed_source, 1, 1),
        CASE(copy_after_arrival, 1, 64),
        CASE(other_mbarrier, 1, 64),
        CASE(too_few_bytes, 1, 64),
        CASE(stale_parity, 1, 64),
        CASE(multicast, 2, 1),
        CASE(reused_source, 1, 64),
        CASE(only_read, 1, 1),
        CASE(busy_operand, 1, 128),
        CASE(unfilled_operand, 1, 128),
        CASE(early_sum, 1, 128),
        CASE(sent_value, 2, 1),
        CASE(peer_read, dim3(40, 2), 32),
        CASE(peer_write, 2, 1),
        CASE(no_acquire, 8, 8),
        CASE(no_release, 2, 1),
        CASE(volatile_data, 2, 1),
        CASE(no_barrier, 1, 64),
        CASE(past_the_written, 1, 64),
        CASE(bit_fields, 1, 32),
        CASE(loader_first, 1, 64),
        CASE(loader_last, 1, 64),
        CASE(return_after, 1, 64),
        CASE(uneven_stride, 1, 64),
        CASE(lone_thread, 1, 256),
        CASE(older_read, 1, 64),
        CASE(retire, 1, 64),
        CASE(leave_first, 1, 64),
        CASE(leave_last, 1, 64),
    };
    return run_cases(argc, argv, cases);
}

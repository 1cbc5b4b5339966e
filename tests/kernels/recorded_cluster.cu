// The kernel of the recordings about pipelines, for sm_90a. It has each kind of wait once, in
// clusters of two tiles of one warpgroup. The argument is the number of tiles.
#include "common.h"

const int SHARED_BYTES = 150 * 1024, COPIED_BYTES = 4096;

__device__ __forceinline__ void wait_for(unsigned mbarrier) {
    asm volatile("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0;"
                 "@!p bra AGAIN; }" ::"r"(mbarrier)
                 : "memory");
}

__device__ __forceinline__ void cluster_sync() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__global__ void __cluster_dims__(2) __launch_bounds__(128, 1) ring(float *out) {
    extern __shared__ __align__(128) char shared[];
    unsigned buffer = __cvta_generic_to_shared(shared), peers;
    unsigned copied = buffer + COPIED_BYTES, signalled = copied + 8, warp = threadIdx.x / 32;
    if (threadIdx.x == 0)
        asm volatile(
            "mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.init.shared::cta.b64 [%1], 1;" ::"r"(
                copied),
            "r"(signalled));
    cluster_sync();
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(copied),
                     "n"(COPIED_BYTES));
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1], %2, [%3];" ::"r"(buffer),
                     "l"(out), "n"(COPIED_BYTES), "r"(copied));
        asm volatile("mapa.shared::cluster.u32 %0, %1, %2;"
                     : "=r"(peers)
                     : "r"(signalled), "r"(~blockIdx.x & 1));
        asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(peers));
    }
    wait_for(copied);
    wait_for(signalled);
    if (warp == 0)
        asm volatile("bar.arrive 1, 96;");
    else if (warp < 3)
        asm volatile("bar.sync 1, 96;");
    float sums[4] = {};
#ifdef __CUDA_ARCH_FEAT_SM90_ALL // nvcc also makes PTX for plain sm_90.
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    unsigned long long matrix = buffer >> 4 & 0x3fff;
    asm volatile(
        "wgmma.fence.sync.aligned;"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "l"(matrix));
#endif
    out[COPIED_BYTES + blockIdx.x] = sums[0] + sums[1] + sums[2] + sums[3]; // STORE
    cluster_sync();
}

int main(int, char **argv) {
    int tiles = atoi(argv[1]);
    cudaFuncSetAttribute(ring, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES);
    ring<<<tiles, 128, SHARED_BYTES>>>(device_zeros<float>(COPIED_BYTES + tiles));
    return finish();
}

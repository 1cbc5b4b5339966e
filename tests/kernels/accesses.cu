// Each way of writing or reading memory, made on a guarded array by one thread of a late tile.
// Element i of the guard begins as 7000 + i. The other threads do the same to memory beside it.
#include "common.h"

const int TILES = 3000, THREADS = 128, GUARDED = 32;

#define IS_CULPRIT (blockIdx.x == 2500 && threadIdx.x == 37)
#define PLACE(index) (IS_CULPRIT ? (index) : GUARDED + 4 * (blockIdx.x * THREADS + threadIdx.x))
#define SHARED(pointer) "r"((unsigned)__cvta_generic_to_shared(pointer))
#define GLOBAL(pointer) "l"(__cvta_generic_to_global(pointer))

#define COPY_IN(to, from)                                                                          \
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;" ::SHARED(to),       \
                 GLOBAL(from)                                                                      \
                 : "memory")
#define BULK_OUT(to, from)                                                                         \
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16;"                     \
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::GLOBAL(to),           \
                 SHARED(from)                                                                      \
                 : "memory")
#define BULK_IN(to, from, barrier)                                                                 \
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"               \
                 " [%0], [%1], 16, [%2];" ::SHARED(to),                                            \
                 GLOBAL(from), SHARED(barrier)                                                     \
                 : "memory")

__device__ int total = 4242;

__global__ void store(int *memory, int index, int value) {
    memory[PLACE(index)] = value; // STORE
}

__global__ void store_four(int *memory) {
    *(int4 *)&memory[PLACE(4)] = int4{8004, 8005, 8006, 8007}; // FOUR
}

__global__ void store_byte(int *memory) {
    ((char *)&memory[PLACE(8)])[3] = 1; // BYTE
}

__global__ void update(int *memory) {
    int old = atomicExch(&memory[PLACE(9)], 8009); // EXCHANGE
    atomicAdd(&memory[PLACE(10)], old);            // ADD
    atomicCAS(&memory[PLACE(11)], 7011, 8011);     // SWAP
}

__global__ void load(int *memory) {
    int value = memory[PLACE(12)]; // LOAD
    if (IS_CULPRIT)
        total = value; // TOTAL
}

// Only the culprit touches s[0] to s[7].
__global__ void stage(int *memory) {
    __shared__ __align__(16) int s[8 + THREADS];
    int own = IS_CULPRIT ? 0 : 8 + threadIdx.x; // STAGE
    s[own] = 8100;                              // SHARED_STORE
    own += IS_CULPRIT;
    COPY_IN(&s[own], &memory[PLACE(13)]); // COPY_IN
    memory[PLACE(0) + GUARDED] = s[own];  // SHARED_LOAD
#if __CUDA_ARCH__ >= 900
    __shared__ unsigned long long barrier;
    if (!IS_CULPRIT)
        return;
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16;" ::SHARED(&barrier)
                 : "memory");
    BULK_IN(&s[4], &memory[16], &barrier); // BULK_IN
    for (int is_over = 0, tries = 0; !is_over && tries < 1000; tries++)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                     "selp.b32 %0, 1, 0, p; }"
                     : "=r"(is_over)
                     : SHARED(&barrier)
                     : "memory");
    BULK_OUT(&memory[20], &s[4]); // BULK_OUT
#endif
}

int main() {
    int host[GUARDED], *guard = device_zeros<int>(2 * GUARDED + 4 * TILES * THREADS);
    for (int index = 0; index < GUARDED; index++)
        host[index] = 7000 + index;
    cudaMemcpy(guard, host, sizeof host, cudaMemcpyHostToDevice);
    for (int launch = 0; launch < 6; launch++) // READY
        store<<<TILES, THREADS>>>(guard, launch < 3 ? GUARDED : launch - 3, 8000 + launch);
    store_four<<<TILES, THREADS>>>(guard);
    store_byte<<<TILES, THREADS>>>(guard);
    update<<<TILES, THREADS>>>(guard);
    load<<<TILES, THREADS>>>(guard);
    stage<<<TILES, THREADS>>>(guard);
    cudaMemset(guard + 30, 1, sizeof(int));
    cudaMemcpy(guard + 31, guard + 29, sizeof(int), cudaMemcpyDeviceToDevice);
    cudaError_t status = cudaMemcpy(host, guard, sizeof host, cudaMemcpyDeviceToHost);
    printf("RESULT %s: %d %d %d %d\n", cudaGetErrorString(status), host[2], host[7], host[10],
           host[31]);
}

// Kernels that the light executor and the scheduler must agree on, and those that only one of them
// runs. They are for the emulator only. The argument names the one to run.
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <dirent.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

namespace cg = cooperative_groups;

// Enough work that other cores come to help.
__device__ unsigned churn(unsigned value, int rounds) {
    for (int round = 0; round < rounds; round++)
        value = value * value + 1;
    return value;
}

// Threads leave between the barriers, and each kind of wait follows each other kind.
__global__ void sums(int *out) {
    __shared__ int partial[4];
    int value = threadIdx.x + !churn(threadIdx.x | 1, 64 + threadIdx.x % 5 * 50);
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x >= 96)
        return;
    int odd = __syncthreads_count(threadIdx.x % 2);
    __syncthreads();
    if (!threadIdx.x)
        atomicAdd(out, partial[0] + partial[1] + partial[2] + partial[3] + odd);
}

// One warp fills a buffer, and another empties it.
__global__ void producer(int *out) {
    __shared__ int buffer[32];
    int lane = threadIdx.x % 32, sum = 0;
    for (int round = 0; round < 10; round++) {
        if (threadIdx.x < 32) {
            if (round)
                asm volatile("bar.sync 2, 64;" ::: "memory");
            buffer[lane] = round * lane;
            asm volatile("bar.arrive 1, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            sum += buffer[31 - lane];
            if (round < 9)
                asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    atomicAdd(out, sum);
}

// Each tile reads from the next of its cluster, in shared and in global memory.
__global__ void __cluster_dims__(2, 2, 1) ring(int *out, bool leaves_early) {
    __shared__ int own[32];
    cg::cluster_group cluster = cg::this_cluster();
    int tile = blockIdx.y * gridDim.x + blockIdx.x;
    own[threadIdx.x] = tile;
    if (!threadIdx.x)
        out[1 + tile] = tile;
    cluster.sync();
    if (leaves_early && cluster.block_rank())
        return;
    if (leaves_early)
        cluster.sync();
    int next = cluster.map_shared_rank(own, (cluster.block_rank() + 1) % 4)[threadIdx.x]; // PEER
    cluster.sync();
    atomicAdd(out, (out[1 + next] == next) * abs(next - tile));
}

// The earlier a tile is, the longer it takes.
__device__ bool is_late_culprit(int first) {
    int rounds = blockIdx.x == first ? 20000 : 200;
    return churn(threadIdx.x | 1, rounds) && blockIdx.x >= first && threadIdx.x == 5;
}

__global__ void overrun(int *out) {
    __shared__ int cells[32];
    cells[threadIdx.x + 27 * is_late_culprit(300)] = 1; // OVERRUN
    __syncthreads();
    atomicAdd(out + 1, cells[31 - threadIdx.x]);
}

__global__ void insist(int *) {
    assert(!is_late_culprit(300));
}

__global__ void speak(int *) {
    if (is_late_culprit(300) && blockIdx.x < 304)
        printf("tile %d\n", blockIdx.x);
}

__global__ void stuck(int *) {
    if (!churn(threadIdx.x | 1, 200) || blockIdx.x < 300)
        return;
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;");
    __syncthreads();
}

__global__ void circles(int *out) {
    for (int step = out[1]; blockIdx.x == 300 && step < 5; step = (step + 1) % 3)
        __syncthreads();
}

// Its state never changes, but for the memory that it writes.
__global__ void counts_in_memory(int *out) {
    asm volatile(
        "{ .reg .u32 n; .reg .pred p; AGAIN: ld.u32 n, [%0]; add.u32 n, n, 1;"
        "st.u32 [%0], n; setp.lt.u32 p, n, 200000; mov.u32 n, 0; @p bra AGAIN; }" ::"l"(out)
        : "memory");
}

__global__ void subnormal(int *out) {
    *out = __float_as_int(__int_as_float(out[1] + 3) * 2);
}

__global__ void use_after_free(int *out) {
    int *volatile block = (int *)malloc(4);
    for (int round = 0; round < 2; round++) {
        *block = round; // FREED
        free(block);
    }
    *out = 1;
}

// It runs until the test has seen enough.
__global__ void slow(int *out) {
    out[threadIdx.x] = churn(blockIdx.x, 1000);
}

static int count_threads() {
    int count = -2;
    DIR *tasks = opendir("/proc/self/task");
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

int main(int, char **arguments) {
    std::string name = arguments[1];
    int *out;
    cudaMallocManaged(&out, 4096);
    cudaMemset(out, 0, 4096);
    // The host's choice of flushing subnormals must not reach the device.
    _mm_setcsr(_mm_getcsr() | 0x8040);
#define LAUNCH(kernel, tiles, threads)                                                             \
    if (name == #kernel)                                                                           \
    kernel<<<tiles, threads>>>(out)
    LAUNCH(sums, 200, 128);
    LAUNCH(producer, 3, 64);
    LAUNCH(overrun, 400, 32);
    LAUNCH(insist, 400, 32);
    LAUNCH(speak, 400, 32);
    LAUNCH(stuck, 400, 64);
    LAUNCH(circles, 400, 64);
    LAUNCH(counts_in_memory, 1, 1);
    LAUNCH(subnormal, 1, 1);
    LAUNCH(use_after_free, 1, 1);
    LAUNCH(slow, 1 << 30, 32);
    if (name == "ring" || name == "lost_peer")
        ring<<<dim3(10, 10), 32>>>(out, name == "lost_peer");
    if (name == "threads" || name == "fork") {
        sums<<<200, 128>>>(out);
        cudaDeviceSynchronize();
        int status;
        if (name == "fork" && fork())
            return wait(&status) < 0 || status;
        sums<<<200, 128>>>(out);
        printf("%d threads, ", count_threads());
    }
    const char *error = cudaGetErrorName(cudaDeviceSynchronize());
    printf("%s: %d\n", error, out[0]);
}

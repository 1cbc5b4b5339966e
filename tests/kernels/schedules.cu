// Kernels that wait without end, or whose result shows the order of their threads. They are for the
// emulator only. The argument names the one to run.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <unistd.h>

__global__ void order(int *out) {
    for (int round = 0; round < 4; round++)
        out[1 + atomicAdd(out, 1)] = blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void locked(int *out) {
    while (atomicCAS(&out[1], 0, 1)) // LOCK
        ;
    __threadfence();
    out[0] += 1; // LOCKED
    __threadfence();
    atomicExch(&out[1], 0);
}

// Each tile waits for the next, so the last must run first.
__global__ void backwards(volatile int *out) {
    int counted = 0;
    if (blockIdx.x + 1 < gridDim.x)
        while (!out[blockIdx.x + 1]) // BACKWARDS_SPIN
            counted++;
    __syncthreads();
    out[blockIdx.x] = out[blockIdx.x + 1] * !threadIdx.x + 1 + 0 * counted;
}

__global__ void await(volatile int *flag, int *out) {
    while (!*flag) // AWAIT_SPIN
        ;
    *out = 42; // AWAIT_DONE
}

__global__ void missing(volatile int *out) {
    if (threadIdx.x >= 32)
        while (!out[0]) // MISSING_SPIN
            ;
    __syncthreads(); // MISSING_BARRIER
}

__global__ void mismatched(int *out) {
    int t = threadIdx.x;
    if (t < 16)
        t = __shfl_down_sync(~0u, t, 1); // MISMATCHED_SHUFFLE
    __syncthreads();
    out[threadIdx.x] = t;
}

__global__ void whole_grid(int *out) {
    if (!threadIdx.x) {
        atomicAdd(out, 1);
        while (atomicAdd(out, 0) < (int)gridDim.x) // WHOLE_GRID_SPIN
            ;
    }
    __syncthreads();
}

__global__ void endless(int *) {
    for (;;) // ENDLESS
        ;    // EMPTY_BODY
}

__global__ void grind(int *out) {
    unsigned x = threadIdx.x; // GRIND_START
    while (!out[1])
        out[2 + threadIdx.x] = x = x * 1664525u + 1013904223u;
    out[0] = 7; // GRIND_DONE
}

// Right only if a warp's lanes take their volatile accesses in step.
__global__ void in_step(int *out) {
    __shared__ volatile int s[64];
    s[threadIdx.x] = threadIdx.x;
    s[threadIdx.x + 32] = 0;
    for (int distance = 16; distance; distance /= 2)
        s[threadIdx.x] += s[threadIdx.x + distance];
    if (!threadIdx.x)
        *out = s[0];
}

// A struct that a call returns reaches shared memory with no access hook in g++.
__device__ float2 pair(int value) {
    return make_float2(value, 1);
}

__global__ void pairs(int *out) {
    __shared__ float2 s[1];
    s[0] = pair(blockIdx.x);
    if (atomicAdd(&out[1], 1) < (int)gridDim.x)
        while (atomicAdd(&out[1], 0) < (int)gridDim.x)
            ;
    atomicAdd(out, (int)s[0].x);
}

__global__ void active(int *out) {
    if (threadIdx.x % 4 == 1)
        *out = __activemask();
}

__global__ void cooperative(int *out) {
    atomicAdd(&out[1], 1);
    cooperative_groups::this_grid().sync();
    atomicAdd(out, out[1] == (int)(gridDim.x * blockDim.x));
}

__global__ void count(int *out) {
    atomicAdd(out, 1); // COUNT
}

__device__ int descend(int depth) {
    return depth ? descend(depth - 1) + 1 : 0; // DESCEND
}

__global__ void deep(int *out, int depth) {
    *out = descend(depth);
}

__global__ void divide(int *out) {
    *out = 100 / (int)(threadIdx.x - 3); // DIVIDE
}

int main(int argc, char **argv) {
    std::string name = argv[1];
    int number = argc > 2 ? atoi(argv[2]) : 0, *out;
    cudaMallocManaged(&out, 4096 * sizeof *out);
    cudaMemset(out, 0, 4096 * sizeof *out);
    void *arguments[] = {&out};
    std::thread other;
#define LAUNCH(kernel, tiles, threads)                                                             \
    if (name == #kernel)                                                                           \
    kernel<<<tiles, threads>>>(out)
    LAUNCH(order, 3, 40);
    LAUNCH(locked, 5, 70);
    LAUNCH(backwards, 6, 1);
    LAUNCH(missing, 2, 96);
    LAUNCH(mismatched, 1, 32);
    LAUNCH(whole_grid, number, 64);
    LAUNCH(endless, 1, 2);
    LAUNCH(grind, 2, 64);
    LAUNCH(in_step, 1, 32);
    LAUNCH(pairs, 5, 1);
    LAUNCH(active, 1, 32);
    LAUNCH(count, number, 2);
    LAUNCH(divide, 1, 8);
    if (name == "deep")
        deep<<<1, 2>>>(out, number);
    if (name == "cooperative")
        cudaLaunchCooperativeKernel((void *)cooperative, 6, 50, arguments);
    if (name == "host" || name == "thread")
        await<<<2, 33>>>(out + 1, out);
    if (name == "host") {
        usleep(number);
        out[1] = 1; // RAISE
    }
    if (name == "thread")
        other = std::thread([=] {
            usleep(number);
            out[1] = 1; // RAISE_LATER
        });
    cudaError_t status = cudaDeviceSynchronize();
    if (other.joinable())
        other.join();
    printf("RESULT %s: %d", cudaGetErrorName(status), out[0]);
    for (int index = 1; name == "order" && index <= out[0]; index++)
        printf(" %d", out[index]);
    puts("");
}

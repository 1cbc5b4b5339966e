// Findings for the reports, and the ways in which a program can end: PROGRAM STEP...
#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

namespace cells {
__device__ __forceinline__ void store(int *cell, int value) {
    *cell = value; // store
}

template <int offset> __device__ __noinline__ void put(int *row, int value) {
    store(row + offset, value); // put
}
} // namespace cells

__global__ void calls(int *out) {
    if (threadIdx.x == 0)
        cells::put<1>(out + 8, 1);
    if (threadIdx.x == 0)
        cells::put<1>(out, 1); // first call
    if (threadIdx.x == 32)
        cells::put<1>(out, 2); // second call
}

__global__ void third_tile(int *out) {
    if (blockIdx.x == 2)
        out[0] = threadIdx.x; // third tile
}

// The detector fills new memory with this byte.
__global__ void fill(int *out) {
    out[blockIdx.x * 32 + threadIdx.x] = 0xa5a5a5a5;
}

__global__ void reverse(const int *in, int *out) {
    int index = blockIdx.x * 32 + threadIdx.x;
    out[index] = in[127 - index];
}

// Tile 1 only passes the turn on from tile 0 to tile 2.
__global__ void relay(int *data, int *flags) {
    if (blockIdx.x) {
        while (!atomicAdd(&flags[blockIdx.x - 1], 0)) {
        }
        __threadfence();
    }
    *data = blockIdx.x;
    __threadfence();
    atomicExch(&flags[blockIdx.x], 1);
}

__global__ void read_badly(const int *in, const int *null, int *out) {
    int past = in[128 + threadIdx.x]; // past
    int nothing = null[threadIdx.x];  // null
    out[threadIdx.x] = past + nothing + 7;
}

__global__ void write_badly(int *out) {
    out[128] = 1; // bad write
}

__global__ void wait_forever(volatile int *flag) {
    while (!*flag) { // forever
    }
}

__global__ void insist(int *flag) {
    assert(*flag == 5); // insist
}

static void copy_in_no_order(int *memory, int *other) {
    cudaStream_t one, two;
    cudaStreamCreate(&one);
    cudaStreamCreate(&two);
    cudaMemsetAsync(memory, 1, 64, one);
    cudaMemcpyAsync(other, memory, 64, cudaMemcpyDeviceToDevice, two); // copy
}

int main(int count, char **words) {
    int *memory, *other, result = 0;
    cudaMalloc(&memory, 128 * sizeof(int)); // made
    cudaMalloc(&other, 128 * sizeof(int));
    for (int index = 1; index < count; index++) {
        std::string step = words[index];
        if (step == "calls")
            calls<<<1, 64>>>(memory); // launch
        if (step == "third")
            third_tile<<<4, 32>>>(memory);
        if (step == "reverse") {
            fill<<<4, 32>>>(memory);
            reverse<<<4, 32>>>(memory, other);
        }
        if (step == "relay" || step == "deadlock" || step == "assert")
            cudaMemset(other, 0, 16);
        if (step == "relay")
            relay<<<3, 1>>>(memory, other);
        if (step == "deadlock")
            wait_forever<<<1, 1>>>(other);
        if (step == "assert")
            insist<<<1, 1>>>(other);
        if (step == "reads") {
            read_badly<<<1, 32>>>(memory, nullptr, other);
            cudaMemcpy(&result, other + 31, sizeof result, cudaMemcpyDeviceToHost);
            printf("%d\n", result);
        }
        if (step == "write")
            write_badly<<<1, 1>>>(memory);
        if (step == "copy")
            copy_in_no_order(memory, other);
        cudaDeviceSynchronize();
        fflush(stdout);
        if (step == "abort")
            abort();
        if (step == "kill")
            raise(SIGKILL);
        if (step == "_exit")
            _exit(0);
        if (step == "fail")
            return 3;
        if (step == "pause" && puts("ready") && !fflush(stdout))
            pause();
    }
}

// A program of named cases. It runs the one that its argument names, and prints "ok" if that
// passes.
#pragma once

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct test_case {
    const char *name;
    void (*run)();
    test_case *next;

    static test_case *&first() {
        static test_case *newest;
        return newest;
    }
    test_case(const char *name, void (*run)()) : name(name), run(run), next(first()) {
        first() = this;
    }
};

#define CASE(name)                                                                                 \
    static void case_##name();                                                                     \
    static test_case listed_##name(#name, case_##name);                                            \
    static void case_##name()

#define GIVES(error, call) assert(!strcmp(cudaGetErrorName(call), "cudaError" #error))
#define OK(call) assert((call) == cudaSuccess)

// Its body runs in one tile of so many threads.
#define DEVICE_CASE(name, threads)                                                                 \
    __device__ void body_##name();                                                                 \
    __global__ void kernel_##name() {                                                              \
        body_##name();                                                                             \
    }                                                                                              \
    CASE(name) {                                                                                   \
        kernel_##name<<<1, threads>>>();                                                           \
        OK(cudaGetLastError());                                                                    \
    }                                                                                              \
    __device__ void body_##name()

inline int *managed_zeros(size_t count = 1) {
    int *memory;
    OK(cudaMallocManaged(&memory, count * sizeof(int)));
    return (int *)memset(memory, 0, count * sizeof(int));
}

inline int read_back(const int *on_device) {
    int value;
    OK(cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDefault));
    return value;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
    cudaEvent_t event;
    OK(cudaEventCreateWithFlags(&event, flags));
    return event;
}

// The digits of *log tell the order in which things ran.
static __global__ void append(int *log, int digit) {
    *log = *log * 10 + digit;
}

static __global__ void await_flag(volatile int *flag) {
    while (!*flag) {
    }
}

int main(int argc, char **argv) {
    for (test_case *each = test_case::first(); each && argc == 2; each = each->next) {
        if (!strcmp(each->name, argv[1])) {
            each->run();
            OK(cudaDeviceSynchronize());
            puts("ok");
            return 0;
        }
    }
    return 2;
}

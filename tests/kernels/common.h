// What the test kernels share. Every wait ends by a clock, so no test can hold a GPU for long.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

const unsigned long long PATIENCE_NS = 40000000000ull;

// Macros rather than functions, so that a waiting thread stands on its caller's line.
#define READ_CLOCK(ns) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns))
#define WAIT_FOR(flag)                                                                             \
    do {                                                                                           \
        unsigned long long began_, now_;                                                           \
        READ_CLOCK(began_);                                                                        \
        do                                                                                         \
            READ_CLOCK(now_);                                                                      \
        while (!*(volatile int *)(flag) && now_ - began_ < PATIENCE_NS);                           \
    } while (0)

template <class T> T *device_zeros(size_t count) {
    T *memory;
    cudaMalloc(&memory, count * sizeof(T));
    cudaMemset(memory, 0, count * sizeof(T));
    cudaDeviceSynchronize();
    return memory;
}

inline bool chosen(int argc, char **argv, const char *scenario) {
    return argc > 1 && !strcmp(argv[1], scenario);
}

// A deadlocked kernel has no clock to look at: the alarm ends the process instead.
inline int finish() {
    puts("LAUNCHED");
    fflush(stdout);
    alarm(300);
    printf("RESULT %s\n", cudaGetErrorString(cudaDeviceSynchronize()));
    return 0;
}

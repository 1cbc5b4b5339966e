// Each program here prints a line for every wrong value, and then how many it checked.
#pragma once

#include <cstdio>

static int checks;

inline void check(long actual, long expected, int line) {
    checks++;
    if (actual != expected)
        printf("line %d: %ld, not %ld\n", line, actual, expected);
}

#define CHECK(actual, expected) check(actual, expected, __LINE__)

// Runs a launch that leaves its answer in *out.
#define GIVES(expected, ...)                                                                       \
    do {                                                                                           \
        *out = -1;                                                                                 \
        __VA_ARGS__;                                                                               \
        CHECK(cudaDeviceSynchronize() ? -2 : *out, expected);                                      \
    } while (0)

inline int *new_answer() {
    int *out;
    cudaMallocManaged(&out, sizeof *out);
    return out;
}

inline int finish() {
    return printf("%d checks\n", checks) < 0;
}

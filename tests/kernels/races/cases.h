// Each kernel has a fault, and is its own mended twin: PROGRAM racy|mended [CASE].
#pragma once

#include <cstdio>
#include <cstring>

const int WORDS = 1 << 14;

struct Case {
    const char *name;
    void (*kernel)(int *, bool);
    dim3 grid, block;
    size_t shared;
};

#define CASE(kernel, ...)                                                                          \
    { #kernel, kernel, __VA_ARGS__ }

template <size_t count> int run_cases(int argc, char **argv, const Case (&cases)[count]) {
    bool mended = argc > 1 && !strcmp(argv[1], "mended");
    for (const Case &each : cases) {
        if (argc > 2 && strcmp(argv[2], each.name))
            continue;
        int *memory;
        cudaMalloc(&memory, WORDS * sizeof(int));
        // The upper half stays unwritten.
        cudaMemset(memory, 0, WORDS / 2 * sizeof(int));
        each.kernel<<<each.grid, each.block, each.shared>>>(memory, mended); // launch
        printf("%s: %s\n", each.name, cudaGetErrorName(cudaDeviceSynchronize()));
        cudaFree(memory); // after
    }
    return 0;
}

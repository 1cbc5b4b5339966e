// How the agent shows the debugger a cubin that it saw being compiled. The header is followed by
// the cubin, by ptxas's options, and by the PTX. Each of the two texts ends in a NUL.
#pragma once

#include <stdint.h>

#define TS_CUBIN_WITH_PTX "\177TS+PTX"

typedef struct {
    char magic[sizeof TS_CUBIN_WITH_PTX];
    uint64_t cubin_size;
} ts_cubin_with_ptx;

// nvcc compiles a file twice, with and without __CUDA_ARCH__. The emulator compiles it once.
#pragma once

#include "tools/cc/tokens.h"

// Stands before the block of a `__host__ __device__` function that only the host runs.
#define TS_HOST_SIDE "__ts_host_side"

// Takes both preprocessed texts. In the result, each function has the body for its own side.
ts_error ts_merge_sides(const char *host, const char *device, const char **merged);

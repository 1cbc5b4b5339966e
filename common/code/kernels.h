// What a cubin records of how each kernel is launched.
#pragma once

#include "code/cubin.h"

typedef struct {
    uint32_t offset, size; // From the start of the parameters.
} cuda_parameter;

typedef struct {
    const char *symbol;
    uint32_t registers;
    uint32_t parameter_base; // Where its parameters begin in constant bank 0.
    TS_LIST(cuda_parameter) parameters;
} cuda_kernel;

typedef TS_LIST(cuda_kernel) cuda_kernels;

// Of an image in memory, loaded or not. False if it is no cubin. Nothing points into the image.
bool cuda_read_kernels(ts_arena *arena, cuda_section image, cuda_kernels *kernels);
cuda_kernels cuda_kernels_of(ts_arena *arena, const cuda_module *module);
// NULL when there is none.
const cuda_kernel *cuda_kernel_named(cuda_kernels kernels, const char *symbol);

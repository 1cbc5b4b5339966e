// The arguments of a call that reports a failed assert, read from the code before it. By the time
// that the GPU stops, the registers no longer have them.
#pragma once

#include "code/cubin.h"

typedef struct {
    uint64_t address, size; // In global memory. The size counts its NUL, and is 0 when unknown.
    // From the cubin, for when that memory is missing. NULL if the cubin does not tell.
    const char *text;
} cuda_string;

typedef struct {
    cuda_string text, file, function;
    uint32_t line;
} cuda_assertion;

// False unless the instruction at `pc` is such a call, with a constant as its line.
bool cuda_assertion_at(const cuda_function *function, uint64_t pc, cuda_assertion *assertion);

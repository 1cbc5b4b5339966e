// The inlined calls of a build with -G, which has them in .debug_info and not in its line table.
#pragma once

#include "code/cubin.h"

typedef struct {
    uint64_t start, end;
    const char *symbol;           // Of the inlined function, or NULL.
    const char *directory, *file; // Of the call. Empty when unknown.
    uint32_t line;
} cuda_inlined_call;

typedef TS_LIST(cuda_inlined_call) cuda_inlined_calls;

// Adds those in one function, each before the calls inside it. False if the debug info is damaged,
// or is in a form that nvcc does not write.
bool cuda_find_inlined_calls(const cuda_function *function, cuda_inlined_calls *calls);

// The variables in a kernel's shared memory, and where each one lies.
#pragma once

#include "code/cubin.h"
#include "ptx/parser.h"

typedef struct {
    const char *symbol;
    uint64_t size;      // 0 for an `extern __shared__` array.
    uint64_t offset;    // In shared memory, as the kernel's instructions count it.
    bool is_placed;     // Else the cubin does not prove its offset.
    const char *scalar; // "f32", "u32" and so on where PTX declares one number, and else NULL.
} cuda_shared_variable;

typedef TS_LIST(cuda_shared_variable) cuda_shared_variables;

// Of a loaded kernel. It is empty unless the cubin holds its PTX, as it does with -lineinfo or -G.
// This parses that PTX, so keep the answer.
cuda_shared_variables cuda_shared_variables_of(ts_arena *arena, const cuda_function *kernel);
// The one that holds this offset, or NULL. An extern array holds all that follows its start.
const cuda_shared_variable *cuda_shared_variable_at(cuda_shared_variables variables,
                                                    uint64_t offset);

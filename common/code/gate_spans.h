// Which addresses of a cubin hold the code of gates. gates/code_map.h describes how that is marked.
#pragma once

#include "code/cubin.h"

// Of the functions and variables that gates add.
#define CUDA_GATE_PREFIX "__tilescope_"
// Of the labels around a gate.
#define CUDA_GATE_BEGIN "$ts_begin_"
#define CUDA_GATE_END "$ts_end_"

typedef struct {
    uint32_t number;
    char kind;           // Its letter, or NUL for all the code of the gates' functions.
    uint64_t begin, end; // Optimised code has no one end, and there it is 0.
} cuda_gate;

// It lasts until the next one.
typedef struct {
    uint64_t address;
    const cuda_gate *gate; // NULL for the program's own code.
} cuda_gate_span;

typedef struct cuda_gate_spans {
    bool is_read;
    TS_LIST(cuda_gate_span) spans; // By address.
} cuda_gate_spans;

// NULL for the program's own code. The function may be NULL.
const cuda_gate *cuda_gate_at(const cuda_function *function, uint64_t pc);
// Whether it is one that gates call.
bool cuda_is_gate_function(const cuda_function *function);
// The same, or it is one of the compiler's own routines, such as a division, in a gated module.
bool cuda_may_serve_gate(const cuda_function *function);

// Where a function keeps its caller's registers. libdw cannot read the cubin's register numbers.
#pragma once

#include "code/cubin.h"

enum { CUDA_STACK_POINTER = 1 };

typedef struct {
    // The caller's stack pointer is this register plus this offset.
    uint32_t base_register;
    int32_t base_offset;
    struct cuda_saved_register {
        enum { CUDA_UNCHANGED, CUDA_LOST, CUDA_ON_STACK } rule;
        int32_t offset; // From the caller's stack pointer.
    } saved[SASS_REGISTERS];
    // In linked code an entry may point past its common entry. cuda-gdb reads no further.
    bool is_lost_to_debugger;
} cuda_frame_layout;

// False for no function, and when its rules are absent or are expressions.
bool cuda_layout_at(const cuda_function *function, uint64_t pc, cuda_frame_layout *layout);

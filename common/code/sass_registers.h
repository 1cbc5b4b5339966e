// What the code alone tells of the values in registers.
#pragma once

#include "code/sass_effects.h"

// Whether `count` cells from `first` still hold at `now` what they held before `then` ran. A
// general register's cell is its number. While no gate is armed, each is left by its first branch.
bool cuda_keeps_registers(const cuda_function *function, uint64_t then, uint64_t now,
                          uint32_t first, uint32_t count, bool are_gates_idle);
// Whether an instruction from `first` to just before `past` may write the cell.
bool cuda_may_write(const cuda_function *function, uint64_t first, uint64_t past, uint32_t cell);

// An address of shared memory has this many bits. Above them is the tile's rank in its cluster.
enum { CUDA_SHARED_BITS = 24 };

// Only its low CUDA_SHARED_BITS are followed.
typedef struct {
    enum {
        CUDA_UNKNOWN,
        CUDA_EXACT,
        CUDA_INDEXED,   // `number`, plus an unknown multiple of 8.
        CUDA_FROM_BANK, // The word at offset `number` in a bank of constants.
        CUDA_CIRCULAR,  // Never an answer.
    } kind;
    uint32_t number, bank;
    uint64_t origin; // The instruction that has it as an immediate, or 0.
    bool is_mapped;  // The rank of some tile has been put above it, as `mapa` does.
} cuda_value;

typedef struct cuda_tracer cuda_tracer;

// It lasts as long as ts_scratch. NULL if the function cannot be decoded.
cuda_tracer *cuda_make_tracer(const cuda_function *function);
// What a cell holds on every path to the instruction at `pc`.
cuda_value cuda_value_before(cuda_tracer *tracer, uint64_t pc, uint32_t cell);
cuda_value cuda_sum(cuda_value a, cuda_value b);

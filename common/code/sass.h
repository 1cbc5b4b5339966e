// The little that Tilescope needs to know of machine instructions, from sm_75 on.
#pragma once

#include "code/cubin.h"

enum { CUDA_INSTRUCTION_SIZE = 16, CUDA_WIDEST_ACCESS = 32 };

typedef enum {
    CUDA_OTHER,
    CUDA_BRANCH,
    CUDA_CALL,
    CUDA_INDIRECT, // A return, or a jump or call through a register.
    CUDA_EXIT,
    CUDA_BARRIER, // One that waits; a mere arrival is CUDA_OTHER.
    CUDA_CLUSTER_WAIT,
    CUDA_MBARRIER_WAIT,
    CUDA_CLOCK, // Reads the time, or sleeps.
    CUDA_LOAD,
    CUDA_STORE,
    CUDA_ATOMIC,
    CUDA_TRANSFER, // Touches memory in another way: a reduction, an asynchronous copy, a matrix.
    CUDA_WARP_SYNC,
    CUDA_CONTROL, // Writes no general register, like a comparison or a reconvergence mark.
} cuda_instruction_kind;

typedef struct {
    cuda_instruction_kind kind;
    uint64_t low, high; // Its encoding.
    bool is_conditional;
    bool is_volatile;                    // Of a load: it sees other threads' stores.
    bool is_local, is_shared, is_global; // Of a memory access that is not generic.
    bool tests_mbarrier;                 // Before sm_90, a load does that.
    bool is_gate;                        // Only cuda_decode_own sets it.
    uint32_t architecture;
    uint64_t target; // Of a branch or a call; 0 when unknown.
} cuda_instruction;

// CUDA_OTHER outside the function. Here and below, the function may be NULL.
cuda_instruction cuda_decode(const cuda_function *function, uint64_t pc);
// As the program sees it, to which a gate's instruction is CUDA_CONTROL. In optimised code a gate's
// branches may lead anywhere, so they stay, except those that close a loop of the gate's own.
cuda_instruction cuda_decode_own(const cuda_function *function, uint64_t pc);
bool cuda_is_trap(const cuda_function *function, uint64_t pc);
// Whether it can stop by itself, as __trap and __brkpt do. Gates do not count.
bool cuda_has_trap(const cuda_function *function);

// Where an access goes: `register_count` registers from `base`, times `scale`, plus
// `uniform_count` uniform registers from `uniform`, plus `offset`.
typedef struct {
    uint32_t base, register_count, scale, size;
    int64_t offset;
    uint32_t uniform, uniform_count;
} cuda_access;

// False unless it is a load, a store, an atomic or a copy whose address has that form. Of a copy,
// it gives the source.
bool cuda_access_of(const cuda_instruction *instruction, cuda_access *access);
// Of such an access.
bool cuda_only_reads(const cuda_instruction *instruction);
bool cuda_is_async_copy(const cuda_instruction *instruction);
bool cuda_arrives(const cuda_instruction *instruction); // At an mbarrier, from sm_90 on.
// The address in an instruction that tests an mbarrier, or arrives at one, from sm_90 on.
cuda_access cuda_mbarrier_operand(const cuda_instruction *instruction);
// Whether its guard is one of the predicates that a warp has in common.
bool cuda_has_uniform_guard(const cuda_instruction *instruction);

// Whether it waits at one of a tile's barriers, or only arrives there.
bool cuda_names_tile_barrier(const cuda_instruction *instruction);

// Each is a number, or the number of a register. A count of 0 means the whole tile.
typedef struct {
    uint32_t id, count;
    bool is_id_in_register, is_count_in_register;
} cuda_barrier_operands;

cuda_barrier_operands cuda_operands_of(const cuda_instruction *barrier);

// Whether the next instruction may follow it.
bool cuda_goes_on(const cuda_instruction *instruction);
bool cuda_jumps_anywhere(const cuda_instruction *instruction);
bool cuda_returns(const cuda_instruction *instruction);
// Whether it only says where lanes are to rejoin. The compiler gives it no line of its own.
bool cuda_is_convergence_mark(const cuda_instruction *instruction);

// The barrier that a warp which stands here may be waiting at, or 0. A warp goes on past a barrier
// until it next touches memory or branches, in a gate as elsewhere.
uint64_t cuda_barrier_before(const cuda_function *function, uint64_t pc);

static inline uint64_t cuda_bits(uint64_t word, unsigned first, unsigned count) {
    return word >> first & ((1ULL << count) - 1);
}

// The last of them is zero.
static inline uint32_t cuda_uniform_registers(uint32_t architecture) {
    return architecture >= 100 ? 256 : 64;
}

static inline uint32_t cuda_opcode(const cuda_instruction *instruction) {
    return cuda_bits(instruction->low, 0, 12);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDA_EACH_ADDRESS(pc, first, past)                                                         \
    for (uint64_t pc = (first); pc + CUDA_INSTRUCTION_SIZE <= (past); pc += CUDA_INSTRUCTION_SIZE)
// NOLINTEND(bugprone-macro-parentheses)

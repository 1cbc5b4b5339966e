// The operations that atomics and asynchronous reductions apply to memory.
#pragma once

#include "emulator/instructions/cooperation/families.h"

typedef enum { ADD, MIN, MAX, INC, DEC, AND, OR, XOR, EXCHANGE, SWAP_IF } tsrt_operation;

typedef struct {
    uint8_t operation;
    uint8_t type;   // A tsrt_type, and never a pair.
    bool is_shared; // A GPU adds floats there with ordinary instructions.
    bool flushes;   // Subnormal numbers of type f32 count as 0.
} tsrt_reduction;

// -1 if the opcode names none.
int tsrt_operation_of(const tsrt_opcode *opcode);
// False if the opcode lacks an operation or a type.
bool tsrt_parse_reduction(const tsrt_opcode *opcode, tsrt_reduction *reduction);

typedef struct {
    tsrt_reduction reduction;
    const void *operand;
    const void *expected; // For SWAP_IF.
} tsrt_change;

// One atomic change of up to 16 bytes, which may be several elements. `how` gives their size, and
// any ordering and scope. `old` gets what was there.
void tsrt_apply(ts_ptx_thread *thread, uint64_t address, uint32_t how, const tsrt_change *change,
                void *old);
// Changes each element of a range atomically. It begins at a multiple of 16 bytes.
void tsrt_reduce_range(ts_ptx_thread *thread, uint64_t address, size_t size,
                       tsrt_reduction reduction, const uint8_t *operands);

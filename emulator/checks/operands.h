// Decodes as much of an x86-64 instruction of the host's as says which bytes it touches.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#pragma GCC visibility push(hidden)

enum { TSRT_LONGEST_INSTRUCTION = 15 };

typedef struct {
    uint64_t address;
    size_t size; // Where it is in doubt, this is too small.
    bool writes;
} tsrt_operand;

typedef struct {
    uint32_t length; // 0 if the instruction is not known.
    bool is_vector, is_atomic, is_call, is_jump;
    // If the address is relative to the PC: the place of the ModRM byte, and the number of a
    // register that the instruction does not use. Else 0.
    uint32_t relative_at, spare_register;
    tsrt_operand operands[2]; // Only a string instruction has a second.
} tsrt_host_instruction;

// Of the instruction that has faulted at `address`. It always has an operand that holds that byte.
tsrt_host_instruction tsrt_decode_host_fault(const greg_t *registers, uint64_t address);
// The place among a context's registers of the one with this number in an instruction.
int tsrt_register_index(uint32_t number);

#pragma GCC visibility pop

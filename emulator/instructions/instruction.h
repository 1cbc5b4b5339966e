// For the code that carries out the instructions which translated code leaves to the runtime.
#pragma once

#include "tilescope/translated.h"

#include <string.h>

// An opcode, split at its dots: "cvt", and "rn", "f32", "s32". "shared::cta" is one modifier.
typedef struct {
    const char *name, *modifiers[24];
    uint32_t count;
} tsrt_opcode;

bool tsrt_has(const tsrt_opcode *opcode, const char *modifier);
// Which of these words, between spaces, is among the modifiers: its position there, or -1.
int tsrt_which(const tsrt_opcode *opcode, const char *words);

// Gives the function that carries the instruction out, or NULL if it is not of this family or has
// a form that is unknown. `details` begins as zeros, and becomes the instruction's. Several cores
// may decode one instruction at once, and must come to the same.
typedef ts_instruction_function *tsrt_decoder(const tsrt_opcode *opcode,
                                              const ts_instruction *instruction, void *details);
tsrt_decoder tsrt_decode_arithmetic, tsrt_decode_cooperation, tsrt_decode_matrix,
    tsrt_decode_texture, tsrt_decode_service;
// The hook. An instruction that no family knows faults, with its name.
ts_instruction_function tsrt_decode;

static inline const void *tsrt_details(const ts_instruction *instruction) {
    return instruction->details;
}
#define TSRT_DETAILS(type, instruction) ((const type *)tsrt_details(instruction))

// The index of an operand's first cell.
static inline uint32_t tsrt_first_cell(const ts_instruction *instruction, uint32_t operand) {
    uint32_t first = 0;
    while (operand)
        first += instruction->cell_counts[--operand];
    return first;
}

static inline void *tsrt_cell(const ts_instruction *instruction, uint8_t *frame, uint32_t cell) {
    return frame + instruction->cells[cell];
}

// These need `instruction` and `frame` in scope. TSRT_PUT extends its value as its type says.
#define TSRT_GET(type, cell)                                                                       \
    ({                                                                                             \
        type value_;                                                                               \
        memcpy(&value_, tsrt_cell(instruction, frame, cell), sizeof value_);                       \
        value_;                                                                                    \
    })
#define TSRT_PUT(cell, integer)                                                                    \
    ((void)memcpy(tsrt_cell(instruction, frame, cell), &(uint64_t){(uint64_t)(integer)}, 8))

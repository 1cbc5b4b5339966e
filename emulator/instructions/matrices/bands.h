// Every product of matrices is made of products of *bands*. A band is eight *lines*, which are rows
// of A or columns of B. All instructions spread a band over a warp alike: a register holds four
// neighbouring words of each line, in the four lanes of a quad. Two bands give a block of 8 by 8
// sums, of which each lane holds two neighbours.
#pragma once

#include "emulator/instructions/cooperation/families.h"

enum { QUAD = 4, LINES = TS_LANES / QUAD, MOST_WORDS = 16, MOST_DEPTH = 128 };

typedef enum {
    OF_F16,
    OF_BF16,
    OF_TF32,
    OF_E4M3,
    OF_E5M2,
    OF_S8,
    OF_U8,
    OF_S4,
    OF_U4,
    OF_B1,
    OF_F32,
    OF_S32,
    OF_F64,
} tsrt_element;

static inline uint32_t bits_in(tsrt_element element) {
    static const uint8_t BITS[] = {16, 16, 32, 8, 8, 8, 8, 4, 4, 1, 32, 32, 64};
    return BITS[element];
}

// What an opcode says of its matrices. It is the start of the instruction's details.
typedef struct {
    uint16_t m, n, k;
    uint8_t types[4], type_count; // As they are written.
    uint8_t d, a, b, c;           // Each is a tsrt_element.
    bool is_by_columns[2];        // As the first and second of .row and .col say.
    bool saturates, is_sparse, takes_xor;
    uint8_t rounding;
} tsrt_shape;

// It takes the types to be those of D, A, B and C. False if there is no shape or no type.
bool tsrt_parse_shape(const tsrt_opcode *opcode, tsrt_shape *shape);
// False, after a fault, unless all 32 lanes are at one instruction.
bool tsrt_is_whole(const tsrt_member *warp, uint32_t lanes);
void tsrt_raise_differing(ts_ptx_thread *thread);

typedef uint32_t tsrt_words __attribute__((vector_size(LINES * sizeof(uint32_t))));
typedef float tsrt_floats __attribute__((vector_size(LINES * sizeof(float))));

// Each vector has one word or number of every line. A float holds any element exactly.
typedef struct {
    tsrt_words words[MOST_WORDS];
    tsrt_floats numbers[MOST_DEPTH];
} tsrt_band;

typedef union {
    tsrt_floats rows[LINES];
    float floats[LINES * LINES];
    int32_t integers[LINES * LINES];
} tsrt_sums;

// All lanes are at the same instruction.
static inline uint8_t *cell_in(const tsrt_member *warp, uint32_t lane, uint32_t cell) {
    return warp[lane].frame + warp->instruction->cells[cell];
}

void tsrt_read_register(const tsrt_member *warp, uint32_t cell, uint32_t values[TS_LANES]);
void tsrt_write_register(const tsrt_member *warp, uint32_t cell, const uint32_t values[TS_LANES]);
// Takes a register of every lane as the four words from `first` on.
void tsrt_read_words(tsrt_band *band, uint32_t first, const tsrt_member *warp, uint32_t cell);
// Makes the numbers of the first `count` words.
void tsrt_widen_band(tsrt_band *band, uint32_t count, tsrt_element element, bool negates);

// For a sparse A: where each number of a line belongs along B's lines.
typedef struct {
    uint8_t depths[LINES][MOST_DEPTH / 2];
} tsrt_pattern;

// That of the upper or lower eight of a warp's 16 rows.
void tsrt_read_pattern(tsrt_pattern *pattern, const tsrt_shape *shape, const tsrt_member *warp,
                       uint32_t metadata_cell, uint32_t band);

// `block` counts blocks in the operand that begins at `cell`.
void tsrt_read_sums(tsrt_sums *sums, tsrt_element type, const tsrt_member *warp, uint32_t cell,
                    uint32_t block);
void tsrt_write_sums(const tsrt_sums *sums, tsrt_element type, const tsrt_member *warp,
                     uint32_t block);
// `pattern` matters only if the shape is sparse.
void tsrt_add_product(tsrt_sums *sums, const tsrt_shape *shape, const tsrt_band *rows,
                      const tsrt_band *columns, const tsrt_pattern *pattern);

// The whole of an m8n8k4 or larger product of doubles, whose operands are D, A, B and C.
tsrt_collective tsrt_multiply_doubles;

tsrt_decoder tsrt_decode_move, tsrt_decode_mma, tsrt_decode_wmma, tsrt_decode_wgmma;

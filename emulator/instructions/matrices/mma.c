// mma, whose operands are D, A, B and C, and for a sparse A its metadata and a selector.
#include "emulator/instructions/arithmetic/formats.h"
#include "emulator/instructions/matrices/bands.h"

#include <fenv.h>

#define SHAPE TSRT_DETAILS(tsrt_shape, warp->instruction)

typedef struct {
    uint32_t a, b, c;
} operands;

static operands first_cells(const tsrt_member *warp) {
    const uint8_t *counts = warp->instruction->cell_counts;
    return (operands){counts[0], counts[0] + counts[1], counts[0] + counts[1] + counts[2]};
}

// A's registers take its one or two bands in turn.
static void multiply(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    if (!tsrt_is_whole(warp, lanes))
        return;
    const tsrt_shape *shape = SHAPE;
    operands first = first_cells(warp);
    uint32_t bands = shape->m / LINES, parts = (first.b - first.a) / bands;
    tsrt_band rows, columns;
    tsrt_pattern pattern;
    tsrt_sums sums[2];
    for (uint32_t cell = first.b; cell < first.c; cell++)
        tsrt_read_words(&columns, (cell - first.b) * QUAD, warp, cell);
    tsrt_widen_band(&columns, (first.c - first.b) * QUAD, shape->b, false);
    for (uint32_t band = 0; band < bands; band++) {
        for (uint32_t part = 0; part < parts; part++)
            tsrt_read_words(&rows, part * QUAD, warp, first.a + part * bands + band);
        tsrt_widen_band(&rows, parts * QUAD, shape->a, false);
        if (shape->is_sparse)
            tsrt_read_pattern(&pattern, shape, warp, warp->instruction->cell_count - 2, band);
        tsrt_read_sums(&sums[band], shape->c, warp, first.c, band);
        tsrt_add_product(&sums[band], shape, &rows, &columns, &pattern);
    }
    for (uint32_t band = 0; band < bands; band++)
        tsrt_write_sums(&sums[band], shape->d, warp, band);
}

// A double takes the place of a word. Each sum is a chain of fused products.
void tsrt_multiply_doubles(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    static const int ROUNDINGS[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    if (!tsrt_is_whole(warp, lanes))
        return;
    operands first = first_cells(warp);
    uint32_t bands = SHAPE->m / LINES;
    volatile double sums[TS_LANES][4]; // So that none is computed under another rounding.
    int former = fegetround();
    fesetround(ROUNDINGS[SHAPE->rounding]);
    for (uint32_t lane = 0; lane < TS_LANES; lane++)
        for (uint32_t cell = 0; cell < first.a; cell++) {
            const tsrt_member *row = &warp[lane / QUAD * QUAD];
            const tsrt_member *column = &warp[(lane % QUAD * 2 + cell % 2) * QUAD];
            double sum = double_of(get_of(&warp[lane], first.c + cell));
            for (uint32_t k = 0; k < SHAPE->k; k++)
                sum = fma(double_of(get_of(row + k % QUAD, first.a + k / QUAD * bands + cell / 2)),
                          double_of(get_of(column + k % QUAD, first.b + k / QUAD)), sum);
            sums[lane][cell] = sum;
        }
    fesetround(former);
    for (uint32_t lane = 0; lane < TS_LANES; lane++)
        for (uint32_t cell = 0; cell < first.a; cell++)
            put_to(&warp[lane], cell, bits_of_double(sums[lane][cell]));
}

static double half_in(const tsrt_member *member, uint32_t first, uint32_t index) {
    return widen(get_of(member, first + index / 2) >> index % 2 * 16, HALF, 0);
}

// A lane holds a whole line, or else one depth of four lines.
static double element_of_pair(const tsrt_member *quad, uint32_t first, uint32_t line, uint32_t k,
                              bool holds_lines) {
    quad += line / QUAD * TS_LANES / 2;
    return holds_lines ? half_in(quad + line % QUAD, first, k)
                       : half_in(quad + k, first, line % QUAD);
}

// In m8n8k4 of f16, each quad and the one 16 lanes further on make a product of their own.
static void multiply_in_pairs(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    if (!tsrt_is_whole(warp, lanes))
        return;
    const tsrt_shape *shape = SHAPE;
    operands first = first_cells(warp);
    double sums[TS_LANES][LINES];
    for (uint32_t lane = 0; lane < TS_LANES; lane++)
        for (uint32_t index = 0; index < LINES; index++) {
            const tsrt_member *quad = &warp[lane & 12];
            uint32_t row = shape->d == OF_F16 ? lane % QUAD : (lane & 1) + (index & 2);
            uint32_t column = shape->d == OF_F16 ? index : (index & 5) + (lane & 2);
            double sum = shape->c == OF_F16
                             ? half_in(&warp[(lane & ~3) + row], first.c, column)
                             : widen(get_of(&warp[lane], first.c + index), SINGLE, 0);
            for (uint32_t k = 0; k < QUAD; k++)
                sum += element_of_pair(quad, first.a, row + lane / 16 * QUAD, k,
                                       !shape->is_by_columns[0]) *
                       element_of_pair(quad, first.b, column, k, shape->is_by_columns[1]);
            sums[lane][index] = sum;
        }
    for (uint32_t lane = 0; lane < TS_LANES; lane++)
        for (uint32_t cell = 0; cell < first.a; cell++)
            put_to(&warp[lane], cell,
                   shape->d == OF_F16 ? narrow(sums[lane][2 * cell], HALF, NEAREST, 0) |
                                            narrow(sums[lane][2 * cell + 1], HALF, NEAREST, 0) << 16
                                      : narrow(sums[lane][cell], SINGLE, NEAREST, 0));
}

HANDLER(meet) {
    const tsrt_shape *shape = TSRT_DETAILS(tsrt_shape, instruction);
    tsrt_collective *perform = shape->a == OF_F64                       ? tsrt_multiply_doubles
                               : shape->a == OF_F16 && shape->k == QUAD ? multiply_in_pairs
                                                                        : multiply;
    tsrt_meet_warp(SELF, UINT32_MAX, perform, false);
}

ts_instruction_function *tsrt_decode_mma(const tsrt_opcode *opcode,
                                         const ts_instruction *instruction, void *details) {
    tsrt_shape *shape = details;
    if (!tsrt_parse_shape(opcode, shape) || shape->type_count != 4)
        return NULL;
    return instruction->operand_count == (shape->is_sparse ? 6 : 4) ? meet : NULL;
}

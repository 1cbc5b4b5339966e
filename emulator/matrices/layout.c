#include "emulator/matrices/layout.h"

#include "tilescope/coord.h"

enum { QUAD = 4, QUADS = TS_LANES / QUAD };

// The four lanes of a quad lie along one line of the matrix, and the quads across eight lines. Such
// blocks cover the matrix, at most two of them along a line.
void tsrt_lay_out(tsrt_layout *layout, tsrt_fragment_kind kind, size_t row_step,
                  size_t column_step) {
    static const uint8_t SIZES[] = {
        [__ts_s8] = 1,   [__ts_u8] = 1,  [__ts_f16] = 2, [__ts_bf16] = 2,
        [__ts_tf32] = 4, [__ts_f32] = 4, [__ts_s32] = 4, [__ts_f64] = 8};
    bool is_sum = kind.role == __ts_accumulator;
    bool is_along_columns = is_sum ? kind.rows < kind.columns : kind.role == __ts_matrix_b;
    size_t along = is_along_columns ? row_step : column_step;
    size_t across = is_along_columns ? column_step : row_step;
    uint32_t length = is_along_columns ? kind.rows : kind.columns;
    uint32_t lines = is_along_columns ? kind.columns : kind.rows;
    uint32_t size = SIZES[kind.element], run = is_sum || size == 2 ? 2 : size == 1 ? 4 : 1;

    layout->element_size = size;
    layout->count = kind.rows * kind.columns / TS_LANES;
    layout->stored =
        kind.element == __ts_f16 && !is_sum ? TSRT_MOST_FRAGMENT_ELEMENTS : layout->count;
    layout->run = along == 1 ? run : 1;
    layout->within_quad = run * along;
    layout->between_quads = across;

    // One bit of a block's number says which half of the line it is in.
    bool is_half_first = lines == QUADS || (kind.role == __ts_matrix_b && lines == 2 * QUADS);
    uint32_t half_bit = length == QUAD * run ? TSRT_MOST_FRAGMENT_ELEMENTS : is_half_first ? 1 : 2;
    for (uint32_t block = 0, index = 0; index < layout->count; block++) {
        size_t band = (block & (half_bit - 1)) | (block >> 1 & -half_bit);
        size_t start = band * QUADS * across + (block & half_bit ? QUAD * layout->within_quad : 0);
        for (uint32_t step = 0; step < run; step++)
            layout->offsets[index++] = start + step * along;
    }
}

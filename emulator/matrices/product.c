#include "emulator/matrices/product.h"

#include "cuda/tilescope/halves.h"

#include <math.h>
#include <string.h>

enum { MOST_ELEMENTS = TS_LANES * TSRT_MOST_FRAGMENT_ELEMENTS, FEWEST_COLUMNS = 8 };
enum { TF32_DROPPED = 0x1fff };

static float with_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Ties go away from zero.
float __ts_to_tf32(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return with_bits((bits + (isfinite(value) ? TF32_DROPPED / 2 + 1 : 0)) & ~TF32_DROPPED);
}

// The choice of the type stands outside the loops, which is most of their speed.
#define EACH_ELEMENT(Stored, statement)                                                            \
    for (uint32_t lane = 0; lane < TS_LANES; lane++) {                                             \
        __typeof__(Stored) *stored = matrix->fragments[lane];                                      \
        for (uint32_t index = 0; index < layout.count; index++, stored++) {                        \
            __auto_type value = values + tsrt_lane_offset(&layout, lane) + layout.offsets[index];  \
            statement;                                                                             \
        }                                                                                          \
    }                                                                                              \
    break

static void gather(const tsrt_matrix *matrix, double *values) {
    tsrt_layout layout;
    tsrt_lay_out(&layout, matrix->kind, matrix->kind.columns, 1);
    switch (matrix->kind.element) {
    case __ts_s8:
        EACH_ELEMENT(int8_t, *value = *stored);
    case __ts_u8:
        EACH_ELEMENT(uint8_t, *value = *stored);
    case __ts_f16:
        EACH_ELEMENT(uint16_t, *value = __ts_widen(__ts_half, *stored));
    case __ts_bf16:
        EACH_ELEMENT(uint16_t, *value = with_bits((uint32_t)*stored << 16));
    case __ts_tf32:
        EACH_ELEMENT(uint32_t, *value = with_bits(*stored & ~TF32_DROPPED));
    case __ts_f32:
        EACH_ELEMENT(float, *value = *stored);
    case __ts_s32:
        EACH_ELEMENT(int32_t, *value = *stored);
    default:
        EACH_ELEMENT(double, *value = *stored);
    }
}

static int32_t to_integer(double value, bool saturates) {
    return (int32_t)(int64_t)(saturates ? fmax(INT32_MIN, fmin(INT32_MAX, value)) : value);
}

static void scatter(const tsrt_matrix *matrix, const double *values, bool saturates) {
    tsrt_layout layout;
    tsrt_lay_out(&layout, matrix->kind, matrix->kind.columns, 1);
    switch (matrix->kind.element) {
    case __ts_f16:
        EACH_ELEMENT(uint16_t, *stored = __ts_narrow(__ts_half, *value, __ts_rn));
    case __ts_f32:
        EACH_ELEMENT(float, *stored = (float)*value);
    case __ts_s32:
        EACH_ELEMENT(int32_t, *stored = to_integer(*value, saturates));
    default:
        EACH_ELEMENT(double, *stored = *value);
    }
}

static void add_products(double *restrict sums, const double *restrict row,
                         const double *restrict columns, size_t depth, size_t width) {
    for (size_t k = 0; k < depth; k++)
#pragma GCC unroll 8
        for (size_t column = 0; column < FEWEST_COLUMNS; column++)
            sums[column] += row[k] * columns[k * width + column];
}

void tsrt_multiply(const tsrt_matrix *d, const tsrt_matrix *a, const tsrt_matrix *b,
                   const tsrt_matrix *c, bool saturates) {
    static double left[MOST_ELEMENTS], right[MOST_ELEMENTS], sums[MOST_ELEMENTS];
    gather(a, left);
    gather(b, right);
    gather(c, sums);
    size_t depth = a->kind.columns, width = b->kind.columns;
    for (size_t row = 0; row < a->kind.rows; row++)
        for (size_t column = 0; column < width; column += FEWEST_COLUMNS)
            add_products(sums + row * width + column, left + row * depth, right + column, depth,
                         width);
    scatter(d, sums, saturates);
}

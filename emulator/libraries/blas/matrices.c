#include "emulator/libraries/blas/matrices.h"

#include <math.h>

size_t tsrt_element_size(tsrt_element type) {
    static const uint8_t SIZES[] = {
        [TSRT_F32] = 4,         [TSRT_F64] = 8,         [TSRT_F16] = 2, [TSRT_BF16] = 2,
        [TSRT_S8] = 1,          [TSRT_U8] = 1,          [TSRT_S32] = 4, [TSRT_S64] = 8,
        [TSRT_COMPLEX_F32] = 8, [TSRT_COMPLEX_F64] = 16};
    return type < sizeof SIZES ? SIZES[type] : 0;
}

// The two 16-bit formats differ only in how many bits follow the point.
enum { F16_FRACTION = 10, BF16_FRACTION = 7, SIGN = 0x8000, NOT_A_NUMBER = 0x7fff };

static double widen(uint16_t bits, int fraction) {
    int top = NOT_A_NUMBER >> fraction, exponent = (bits & ~SIGN) >> fraction;
    int digits = bits & ((1 << fraction) - 1), scale = exponent - top / 2 - fraction;
    double size = exponent == top ? (digits ? NAN : INFINITY)
                  : exponent      ? ldexp(digits + (1 << fraction), scale)
                                  : ldexp(digits, scale + 1);
    return bits & SIGN ? -size : size;
}

static uint16_t narrow(double value, int fraction) {
    int top = NOT_A_NUMBER >> fraction, least = 1 - top / 2, sign = signbit(value) ? SIGN : 0;
    if (isnan(value))
        return NOT_A_NUMBER;
    int exponent = ilogb(value) < least ? least : ilogb(value);
    if (exponent > top / 2)
        return sign | top << fraction;
    // Digits that round up to the next power of two carry into the exponent.
    return sign |
           (((exponent - least) << fraction) + lrint(ldexp(fabs(value), fraction - exponent)));
}

tsrt_number tsrt_load_number(const void *place, tsrt_element type) {
    switch (type) {
    case TSRT_F32:
        return *(const float *)place;
    case TSRT_F64:
        return *(const double *)place;
    case TSRT_F16:
        return widen(*(const uint16_t *)place, F16_FRACTION);
    case TSRT_BF16:
        return widen(*(const uint16_t *)place, BF16_FRACTION);
    case TSRT_S8:
        return *(const int8_t *)place;
    case TSRT_U8:
        return *(const uint8_t *)place;
    case TSRT_S32:
        return *(const int32_t *)place;
    case TSRT_S64:
        return (double)*(const int64_t *)place;
    case TSRT_COMPLEX_F32:
        return *(const float complex *)place;
    default:
        return *(const double complex *)place;
    }
}

void tsrt_store_number(void *place, tsrt_element type, tsrt_number value) {
    double real = creal(value);
    switch (type) {
    case TSRT_F32:
        *(float *)place = (float)real;
        break;
    case TSRT_F64:
        *(double *)place = real;
        break;
    case TSRT_F16:
    case TSRT_BF16:
        *(uint16_t *)place = narrow(real, type == TSRT_F16 ? F16_FRACTION : BF16_FRACTION);
        break;
    case TSRT_S8:
        *(int8_t *)place = (int8_t)lrint(fmin(fmax(real, INT8_MIN), INT8_MAX));
        break;
    case TSRT_U8:
        *(uint8_t *)place = lrint(fmin(fmax(real, 0), UINT8_MAX));
        break;
    case TSRT_S32:
        *(uint32_t *)place = llrint(real);
        break;
    case TSRT_S64:
        *(int64_t *)place = llrint(real);
        break;
    case TSRT_COMPLEX_F32:
        *(float complex *)place = (float complex)value;
        break;
    default:
        *(double complex *)place = value;
    }
}

tsrt_matrix tsrt_vector(const char *name, const void *start, tsrt_element type, int64_t count,
                        int64_t step) {
    tsrt_matrix vector = {name, start, type, count > 0 ? count : 0, 1, step, count};
    if (step < 0 && count > 0)
        vector.start = tsrt_element_at(&vector, 1 - count, 0);
    return vector;
}

tsrt_matrix tsrt_transpose(tsrt_matrix matrix, tsrt_transposition how) {
    tsrt_matrix result = matrix;
    if (how) {
        result.rows = matrix.columns;
        result.columns = matrix.rows;
        result.row_step = matrix.column_step;
        result.column_step = matrix.row_step;
        result.is_conjugate = how == TSRT_CONJUGATE_TRANSPOSED && tsrt_is_complex(matrix.type);
    }
    return result;
}

tsrt_matrix tsrt_operand_matrix(const char *name, const void *start, tsrt_element type,
                                int64_t rows, int64_t columns, int64_t leading,
                                tsrt_transposition how) {
    tsrt_matrix stored = {name, start,  type, how ? columns : rows, how ? rows : columns,
                          1,    leading};
    return tsrt_transpose(stored, how);
}

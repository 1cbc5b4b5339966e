#include "model/floats.h"

#include "base/memory.h"

#include <math.h>

typedef union {
    uint64_t bits;
    double value;
} wide;

typedef union {
    uint32_t bits;
    float value;
} narrow;

// What the largest exponent means.
typedef enum { INFINITY_OR_NAN, NAN_IF_ALL_ONES, FINITE } top_exponent;

static const struct {
    int exponent_bits, fraction_bits, digits;
    top_exponent top;
} formats[] = {
    [TS_F64] = {11, 52, 17, INFINITY_OR_NAN},
    [TS_F32] = {8, 23, 9, INFINITY_OR_NAN},
    [TS_F16] = {5, 10, 5, INFINITY_OR_NAN},
    [TS_BF16] = {8, 7, 4, INFINITY_OR_NAN},
    [TS_E4M3] = {4, 3, 9, NAN_IF_ALL_ONES},
    [TS_E5M2] = {5, 2, 9, INFINITY_OR_NAN},
    [TS_E8M0] = {8, 0, 9, NAN_IF_ALL_ONES},
    [TS_E2M3] = {2, 3, 9, FINITE},
    [TS_E3M2] = {3, 2, 9, FINITE},
    [TS_E2M1] = {2, 1, 9, FINITE},
};

double ts_float_decode(ts_float_format format, uint64_t bits) {
    if (format == TS_F64)
        return (wide){.bits = bits}.value;
    if (format == TS_F32)
        return (narrow){.bits = bits}.value;
    int exponent_bits = formats[format].exponent_bits,
        fraction_bits = formats[format].fraction_bits;
    int top = (1 << exponent_bits) - 1, one = 1 << fraction_bits;
    int exponent = (int)(bits >> fraction_bits) & top, fraction = (int)bits & (one - 1);
    if (exponent == top && formats[format].top == NAN_IF_ALL_ONES && fraction == one - 1)
        return NAN;
    if (format == TS_E8M0) // A bare power of two: it has no sign and no zero.
        return ldexp(1, exponent - top / 2);
    return ts_small_float(bits, exponent_bits, fraction_bits,
                          formats[format].top == INFINITY_OR_NAN);
}

static uint64_t encode_16_bits(ts_float_format format, long double value) {
    int fraction_bits = formats[format].fraction_bits;
    int top = (1 << formats[format].exponent_bits) - 1, least = 1 - top / 2;
    uint64_t sign = signbit(value) ? 0x8000 : 0, infinity = (uint64_t)top << fraction_bits;
    if (!isfinite(value))
        return isnan(value) ? 0x7fff : sign | infinity;
    int exponent = value ? TS_MAX(ilogbl(value), least) : least;
    // The leading one adds to the exponent, and so does a carry out of the fraction.
    uint64_t bits = ((uint64_t)(exponent - least) << fraction_bits) +
                    (uint64_t)rintl(ldexpl(fabsl(value), fraction_bits - exponent));
    return sign | TS_MIN(bits, infinity);
}

uint64_t ts_float_encode(ts_float_format format, long double value) {
    if (format == TS_F64)
        return (wide){.value = (double)value}.bits;
    return format == TS_F32 ? (narrow){.value = (float)value}.bits : encode_16_bits(format, value);
}

int ts_float_digits(ts_float_format format) {
    return formats[format].digits;
}

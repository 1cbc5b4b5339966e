#include "model/floats.h"

#include <math.h>

typedef union {
    uint64_t bits;
    double value;
} wide;

typedef union {
    uint32_t bits;
    float value;
} narrow;

static const struct {
    int exponent_bits, fraction_bits, digits;
} formats[] = {
    [TS_F64] = {11, 52, 17},
    [TS_F32] = {8, 23, 9},
    [TS_F16] = {5, 10, 5},
    [TS_BF16] = {8, 7, 4},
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
    double size = exponent == top ? (fraction ? NAN : INFINITY)
                  : exponent      ? ldexp(one + fraction, exponent - top / 2 - fraction_bits)
                                  : ldexp(fraction, 1 - top / 2 - fraction_bits);
    return bits >> (exponent_bits + fraction_bits) & 1 ? -size : size;
}

uint64_t ts_float_encode(ts_float_format format, double value) {
    return format == TS_F64 ? (wide){.value = value}.bits : (narrow){.value = (float)value}.bits;
}

int ts_float_digits(ts_float_format format) {
    return formats[format].digits;
}

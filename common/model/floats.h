// The floating-point formats that kernels use.
#pragma once

#include "tilescope/type.h"

// Decodes a format that is narrower than a float and follows IEEE 754, such as a half. It is inline
// because emulated kernels widen each element with it. Without `has_infinity`, all are finite.
static inline float ts_small_float(uint32_t bits, int exponent_bits, int fraction_bits,
                                   bool has_infinity) {
    typedef union {
        uint32_t bits;
        float value;
    } pun;
    uint32_t top = (1U << exponent_bits) - 1, sign_bit = 1U << (exponent_bits + fraction_bits);
    uint32_t magnitude = bits & (sign_bit - 1), sign = bits & sign_bit ? 1U << 31 : 0;
    pun aligned = {sign | magnitude << (23 - fraction_bits)};
    if (has_infinity && magnitude >= top << fraction_bits)
        return (pun){aligned.bits | 0x7f800000}.value;
    // Multiplying by a power of two corrects the exponent's bias, also for subnormal numbers.
    return aligned.value * (pun){(254 - top / 2) << 23}.value;
}

double ts_float_decode(ts_float_format format, uint64_t bits);
// Rounds to the nearest number of a format of 16 bits or more.
uint64_t ts_float_encode(ts_float_format format, long double value);
// How many significant digits tell all of the format's values apart, as `print` counts them.
// The formats of one byte get a float's: with fewer, 57344 would show as 5.7e+04.
int ts_float_digits(ts_float_format format);

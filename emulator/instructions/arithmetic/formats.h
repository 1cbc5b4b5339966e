// Conversions between doubles and the narrower formats, with any rounding. A double holds each of
// their numbers exactly, and each product of two.
#pragma once

#include "emulator/instructions/arithmetic/form.h"

#include <float.h>
#include <math.h>

typedef struct {
    int exponent, fraction; // Their widths.
} tsrt_format;

#define SINGLE ((tsrt_format){8, 23})
#define HALF ((tsrt_format){5, 10})
#define BFLOAT ((tsrt_format){8, 7})
#define TENSOR_FLOAT ((tsrt_format){8, 10})
#define E5M2 ((tsrt_format){5, 2})
#define E4M3 ((tsrt_format){4, 3})

#define DOUBLE_SIGN (UINT64_C(1) << 63)
#define DOUBLE_QUIET (UINT64_C(1) << 51)
#define DOUBLE_NAN UINT64_C(0xfff8000000000000)

#define SAME_BITS(To, From, value)                                                                 \
    ((union {                                                                                      \
        From from;                                                                                 \
        To to;                                                                                     \
    }){value})                                                                                     \
        .to

SPECIALISED uint64_t bits_of_double(double value) {
    return SAME_BITS(uint64_t, double, value);
}

SPECIALISED double double_of(uint64_t bits) {
    return SAME_BITS(double, uint64_t, bits);
}

// A GPU gives one NaN for all single and narrower results: every bit is set but the sign.
SPECIALISED uint32_t bits_of_float(float value) {
    return isnan(value) ? INT32_MAX : SAME_BITS(uint32_t, float, value);
}

SPECIALISED uint32_t sign_of(tsrt_format format) {
    return 1u << (format.exponent + format.fraction);
}

// E4M3 has no infinity, and only its very last pattern is a NaN.
SPECIALISED uint32_t greatest_of(tsrt_format format) {
    return sign_of(format) - 1 - (format.exponent == 4 ? 1 : 1u << format.fraction);
}

SPECIALISED int bias_of(tsrt_format format) {
    return (1 << (format.exponent - 1)) - 1;
}

SPECIALISED uint32_t flushed(uint32_t bits, tsrt_format format) {
    return (bits & (sign_of(format) - 1)) >> format.fraction ? bits : bits & sign_of(format);
}

// It ignores the bits above the format's.
SPECIALISED double widen(uint32_t bits, tsrt_format format, uint32_t flags) {
    if (flags & FTZ)
        bits = flushed(bits, format);
    if (format.exponent == 8)
        return SAME_BITS(float, uint32_t, bits << (23 - format.fraction));
    uint64_t magnitude = bits & (sign_of(format) - 1), bias = 1023 - bias_of(format), wide;
    if (magnitude > greatest_of(format))
        wide =
            bits_of_double(magnitude % 2 || magnitude > greatest_of(format) + 1 ? NAN : INFINITY);
    else if (magnitude >> format.fraction)
        wide = (magnitude << (52 - format.fraction)) + (bias << 52);
    else
        wide = bits_of_double((int)magnitude * double_of((bias + 1 - format.fraction) << 52));
    return double_of(wide | (bits & sign_of(format) ? DOUBLE_SIGN : 0));
}

SPECIALISED double clamped(double value, uint32_t flags) {
    if (flags & SAT)
        return value > 1 ? 1 : value > 0 ? value : 0;
    return flags & RELU && value <= 0 ? 0 : value;
}

SPECIALISED uint64_t round_off(uint64_t digits, int dropped, tsrt_rounding rounding,
                               bool is_negative) {
    uint64_t half = UINT64_C(1) << (dropped - 1);
    if (rounding == NEAREST)
        return (digits + half - 1 + (digits >> dropped & 1)) >> dropped;
    if (rounding == NEAREST_AWAY)
        return (digits + half) >> dropped;
    return (digits + (rounding == (is_negative ? DOWN : UP) ? 2 * half - 1 : 0)) >> dropped;
}

// It heeds FTZ, SAT, RELU and SATFINITE.
SPECIALISED uint32_t narrow(double value, tsrt_format format, tsrt_rounding rounding,
                            uint32_t flags) {
    uint64_t bits = bits_of_double(value = clamped(value, flags));
    if (isnan(value))
        return sign_of(format) - 1;
    uint32_t sign = bits & DOUBLE_SIGN ? sign_of(format) : 0;
    if (value == 0)
        return sign;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias_of(format);
    int dropped = 52 - format.fraction;
    uint64_t digits = (bits & (2 * DOUBLE_QUIET - 1)) | 2 * DOUBLE_QUIET;
    if (exponent < 1) {
        // A result is subnormal if it would still be so small with all its digits.
        if (flags & FTZ)
            return sign | (exponent ? 0
                                    : round_off(digits, dropped, rounding, sign) >> 1 &
                                          1u << format.fraction);
        dropped += 1 - exponent;
        return sign | round_off(digits, dropped < 60 ? dropped : 60, rounding, sign);
    }
    uint64_t magnitude =
        round_off(digits, dropped, rounding, sign) + ((uint64_t)(exponent - 1) << format.fraction);
    if (magnitude <= greatest_of(format))
        return sign | magnitude;
    bool is_inwards = rounding == TO_ZERO || rounding == (sign ? UP : DOWN);
    return sign | (greatest_of(format) + !(flags & SATFINITE || (is_inwards && !isinf(value))));
}

// Gives a rounded value an odd last bit if it lacks anything of the exact one. Rounding that to a
// narrower format then gives what rounding the exact value would.
SPECIALISED double made_odd(double value, double lack) {
    uint64_t bits = bits_of_double(value);
    if (islessgreater(lack, 0) && !(bits & 1))
        bits += (lack < 0) == (value < 0) ? 1 : -1;
    return double_of(bits);
}

// Tables of handlers by type, for the formats that are narrower than a double. `value` has `format`
// and the operands' bits `a`, `b` and `c`. The last two repeat the first if `count` leaves them
// out.
#define COMPUTES_PARTS(name, type, chosen, parts, count, value)                                    \
    HANDLER(name) {                                                                                \
        const tsrt_format format = chosen;                                                         \
        uint32_t result = 0;                                                                       \
        _Pragma("GCC unroll 2") for (int shift = 0; shift < 16 * (parts); shift += 16) {           \
            __attribute__((unused)) uint32_t a = TSRT_GET(type, 1) >> shift,                       \
                                             b = TSRT_GET(type, (count) > 1 ? 2 : 1) >> shift,     \
                                             c = TSRT_GET(type, (count) > 2 ? 3 : 1) >> shift;     \
            result |= ((value) & (2 * sign_of(format) - 1)) << shift;                              \
        }                                                                                          \
        TSRT_PUT(0, result);                                                                       \
    }
#define COMPUTES_FLOATS(name, count, value)                                                        \
    COMPUTES_PARTS(name##_f32, uint32_t, SINGLE, 1, count, value)                                  \
    COMPUTES_PARTS(name##_f16, uint16_t, HALF, 1, count, value)                                    \
    COMPUTES_PARTS(name##_f16x2, uint32_t, HALF, 2, count, value)                                  \
    COMPUTES_PARTS(name##_bf16, uint16_t, BFLOAT, 1, count, value)                                 \
    COMPUTES_PARTS(name##_bf16x2, uint32_t, BFLOAT, 2, count, value)                               \
    static ts_instruction_function *const name[TYPE_COUNT] = {[F32] = name##_f32,                  \
                                                              [F16] = name##_f16,                  \
                                                              [F16X2] = name##_f16x2,              \
                                                              [BF16] = name##_bf16,                \
                                                              [BF16X2] = name##_bf16x2};
// In such a value.
#define WIDENED(bits) widen(bits, format, FORM->flags)
#define NARROWED(value) narrow(value, format, FORM->rounding, FORM->flags)

// The host's own arithmetic serves for floats that are rounded to the nearest. Results that are
// tiny or NaN go to the handler in the table of the same name.
#define COMPUTES_QUICKLY(name, value)                                                              \
    HANDLER(name##_quickly) {                                                                      \
        float result = (value);                                                                    \
        if (fabsf(result) > FLT_MIN)                                                               \
            TSRT_PUT(0, SAME_BITS(uint32_t, float, result));                                       \
        else                                                                                       \
            name##_f32(instruction, frame, thread);                                                \
    }
#define FLOAT(cell) ((float)widen(TSRT_GET(uint32_t, cell), SINGLE, FORM->flags))

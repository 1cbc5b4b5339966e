#include "cuda/tilescope/halves.h"

#include "emulator/api/rounding.h"
#include "model/floats.h"

#include <math.h>
#include <string.h>

enum { SIGN = 0x8000, CANONICAL_NAN = 0x7fff };

static unsigned infinity_of(enum __ts_format format) {
    return CANONICAL_NAN >> format << format;
}

static int bias_of(enum __ts_format format) {
    return CANONICAL_NAN >> (format + 1);
}

float __ts_widen(enum __ts_format format, unsigned short x) {
    if (format == __ts_half && (x & ~SIGN) <= infinity_of(__ts_half))
        return ts_small_float(x, 5, 10, true);
    // A GPU widens each NaN of a half to the same one, and a bfloat16 is the top of a float.
    uint32_t bits = format == __ts_half ? INT32_MAX : (uint32_t)x << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// `excess` has the sign of what `value` lacks of the exact number.
static unsigned short narrow(enum __ts_format format, double value, double excess,
                             enum __ts_rounding rounding) {
    if (isnan(value))
        return CANONICAL_NAN;
    unsigned sign = signbit(value) ? SIGN : 0;
    if (isinf(value) || value == 0)
        return sign | (value ? infinity_of(format) : 0);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    // An odd last bit stands for the excess, and then one more rounding is exact.
    if (excess != 0 && !(bits & 1))
        bits += (excess < 0) == (value < 0) ? 1 : -1;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias_of(format);
    int dropped = 52 - (int)format + (exponent < 1 ? 1 - exponent : 0);
    dropped = dropped < 60 ? dropped : 60;
    uint64_t fraction = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    uint64_t half = UINT64_C(1) << (dropped - 1), rest = fraction & (2 * half - 1);
    uint64_t magnitude =
        (fraction >> dropped) + (exponent > 1 ? (uint64_t)(exponent - 1) << format : 0);
    bool is_outwards = rounding == (sign ? __ts_rd : __ts_ru);
    magnitude += rounding == __ts_rn ? rest + (magnitude & 1) > half : is_outwards && rest;
    unsigned most = infinity_of(format) - !(rounding == __ts_rn || is_outwards);
    return sign | (magnitude < most ? magnitude : most);
}

unsigned short __ts_narrow(enum __ts_format format, long double value,
                           enum __ts_rounding rounding) {
    return narrow(format, (double)value, (double)(value - (double)value), rounding);
}

unsigned long long __ts_to_integer(float value, enum __ts_rounding rounding, int bytes,
                                   int is_signed) {
    static double (*const ROUND[])(double) = {rint, trunc, ceil, floor};
    return tsrt_saturate(ROUND[rounding](value), 8 * bytes, is_signed, sizeof value);
}

unsigned short __ts_fused(enum __ts_format format, float x, float y, float z,
                          enum __ts_clamping clamp) {
    double product = (double)x * y, sum = product + z, from_z = sum - product;
    double excess = (product - (sum - from_z)) + (z - from_z);
    if (clamp == __ts_clamp_sat && sum > 1)
        return narrow(format, 1, 0, __ts_rn);
    if (clamp == __ts_clamp_sat ? !(sum > 0) : clamp == __ts_clamp_relu && sum <= 0)
        return 0;
    return narrow(format, sum, excess, __ts_rn);
}

unsigned short __ts_extreme(enum __ts_format format, unsigned short x, unsigned short y, int is_max,
                            int keeps_nan) {
    float first = __ts_widen(format, x), second = __ts_widen(format, y);
    if (isunordered(first, second)) {
        if (keeps_nan || isnan(first) == isnan(second))
            return CANONICAL_NAN;
        return isnan(first) ? y : x;
    }
    if (first == second) // -0 is the smaller zero.
        return is_max ? x & y : x | y;
    return (first > second) == is_max ? x : y;
}

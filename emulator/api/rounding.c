#include "cuda/tilescope/rounding.h"

#include "emulator/api/rounding.h"

#include <fenv.h>
#include <math.h>
#include <string.h>

uint64_t tsrt_saturate(double whole, int bits, bool is_signed, size_t source_size) {
    uint64_t top_bit = UINT64_C(1) << (bits - 1), most = is_signed ? top_bit - 1 : 2 * top_bit - 1;
    double limit = (double)top_bit * (is_signed ? 1 : 2);
    if (isnan(whole))
        return bits == 64 || source_size == sizeof(double) ? top_bit : 0;
    if (whole >= limit)
        return most;
    if (!is_signed)
        return whole > 0 ? (uint64_t)whole : 0;
    return whole <= -limit ? -top_bit : (uint64_t)(int64_t)whole;
}

// The compiler would move the arithmetic past fesetround, and expands rint for one rounding only.
static double (*volatile round_as_set)(double) = rint;
#define rint round_as_set
#define ROUNDED(T, name, parameters, value, direction)                                             \
    T name parameters {                                                                            \
        int before = fegetround();                                                                 \
        fesetround(direction);                                                                     \
        __asm__ volatile("" : "+m"(x));                                                            \
        volatile T result = (T)(value);                                                            \
        fesetround(before);                                                                        \
        return result;                                                                             \
    }
#define DEFINE(T, name, parameters, value)                                                         \
    T name##_rn parameters {                                                                       \
        return (T)(value);                                                                         \
    }                                                                                              \
    ROUNDED(T, name##_rz, parameters, value, FE_TOWARDZERO)                                        \
    ROUNDED(T, name##_ru, parameters, value, FE_UPWARD)                                            \
    ROUNDED(T, name##_rd, parameters, value, FE_DOWNWARD)
__TS_EACH_ROUNDED(DEFINE)

#define SAME_BITS(To, name, From)                                                                  \
    To name(From x) {                                                                              \
        To result;                                                                                 \
        memcpy(&result, &x, sizeof result);                                                        \
        return result;                                                                             \
    }
SAME_BITS(int, __float_as_int, float)
SAME_BITS(unsigned, __float_as_uint, float)
SAME_BITS(float, __int_as_float, int)
SAME_BITS(float, __uint_as_float, unsigned)
SAME_BITS(long long, __double_as_longlong, double)
SAME_BITS(double, __longlong_as_double, long long)

int __double2hiint(double x) {
    return (int)(__double_as_longlong(x) >> 32);
}

int __double2loint(double x) {
    return (int)__double_as_longlong(x);
}

double __hiloint2double(int high, int low) {
    return __longlong_as_double((long long)((uint64_t)high << 32 | (uint32_t)low));
}

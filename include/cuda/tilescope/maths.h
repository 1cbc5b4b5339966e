// The mathematical functions that CUDA has and the C library lacks.
#pragma once

#include <math.h>

#define __TS_BOTH_WIDTHS(name, PARAMETERS)                                                         \
    extern "C" double name(PARAMETERS(double)) noexcept __asm__("__ts_" #name);                    \
    extern "C" float name##f(PARAMETERS(float)) noexcept __asm__("__ts_" #name "f");
#define __TS_UNARY(name)                                                                           \
    __TS_BOTH_WIDTHS(name, __TS_ONE)                                                               \
    float name(float x) __asm__("__ts_" #name "f");
#define __TS_ONE(T) T x
#define __TS_TWO(T) T x, T y
#define __TS_THREE(T) T x, T y, T z
#define __TS_FOUR(T) T x, T y, T z, T w

__TS_UNARY(rsqrt)
__TS_UNARY(rcbrt)
__TS_UNARY(sinpi)
__TS_UNARY(cospi)
__TS_UNARY(erfinv)
__TS_UNARY(erfcinv)
__TS_UNARY(erfcx)
__TS_UNARY(normcdf)
__TS_UNARY(normcdfinv)
__TS_BOTH_WIDTHS(rhypot, __TS_TWO)
__TS_BOTH_WIDTHS(fdivide, __TS_TWO)
__TS_BOTH_WIDTHS(norm3d, __TS_THREE)
__TS_BOTH_WIDTHS(rnorm3d, __TS_THREE)
__TS_BOTH_WIDTHS(norm4d, __TS_FOUR)
__TS_BOTH_WIDTHS(rnorm4d, __TS_FOUR)

#undef __TS_BOTH_WIDTHS
#undef __TS_UNARY
#undef __TS_ONE
#undef __TS_TWO
#undef __TS_THREE
#undef __TS_FOUR

// The fast forms are the accurate ones here. The C library declares these names, but hides them.
extern "C" {
float __expf(float x) noexcept __asm__("expf");
float __exp10f(float x) noexcept __asm__("exp10f");
float __logf(float x) noexcept __asm__("logf");
float __log2f(float x) noexcept __asm__("log2f");
float __log10f(float x) noexcept __asm__("log10f");
float __sinf(float x) noexcept __asm__("sinf");
float __cosf(float x) noexcept __asm__("cosf");
float __tanf(float x) noexcept __asm__("tanf");
float __tanhf(float x) noexcept __asm__("tanhf");
float __powf(float x, float y) noexcept __asm__("__ts_fast_powf");
float __fdividef(float x, float y);
float __saturatef(float x);
float __frsqrt_rn(float x) __asm__("__ts_rsqrtf");
}

float exp10(float x) __asm__("exp10f");
float min(float x, float y) __asm__("fminf");
float max(float x, float y) __asm__("fmaxf");
double min(double x, double y) __asm__("fmin");
double max(double x, double y) __asm__("fmax");
double min(float x, double y) __asm__("__ts_min_float_double");
double max(float x, double y) __asm__("__ts_max_float_double");
double min(double x, float y) __asm__("__ts_min_double_float");
double max(double x, float y) __asm__("__ts_max_double_float");

// These use the caller's memory, so they must be where accesses are checked.

#define __TS_SINE_AND_COSINE(name, T, sine_of, cosine_of)                                          \
    __TS_SEAMLESS void name(T x, T *sine, T *cosine) noexcept {                                    \
        *sine = sine_of(x);                                                                        \
        *cosine = cosine_of(x);                                                                    \
    }
// The first two replace the C library's, but only where they are inlined.
extern "C" __attribute__((gnu_inline)) __TS_SINE_AND_COSINE(sincosf, float, sinf, cosf);
extern "C" __attribute__((gnu_inline)) __TS_SINE_AND_COSINE(sincos, double, sin, cos);
__TS_SINE_AND_COSINE(__sincosf, float, sinf, cosf)
__TS_SINE_AND_COSINE(sincos, float, sinf, cosf)
__TS_SINE_AND_COSINE(sincospif, float, sinpif, cospif)
__TS_SINE_AND_COSINE(sincospi, float, sinpif, cospif)
__TS_SINE_AND_COSINE(sincospi, double, sinpi, cospi)
#undef __TS_SINE_AND_COSINE

inline __host__ __device__ float normf(int count, const float *values) {
    double length = 0;
    for (int index = 0; index < count; index++)
        length = hypot(length, (double)values[index]);
    return (float)length;
}

inline __host__ __device__ float rnormf(int count, const float *values) {
    return 1 / normf(count, values);
}

#pragma once

#include "vector_functions.h"

#include <math.h>

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

// `f` ends the names for float, and `Wide` holds the square of a T.
#define __TS_COMPLEX(C, T, Wide, f)                                                                \
    __TS_MAKER(C, (T real, T imaginary), real, imaginary)                                          \
    static __TS_SEAMLESS T cuCreal##f(C a) {                                                       \
        return a.x;                                                                                \
    }                                                                                              \
    static __TS_SEAMLESS T cuCimag##f(C a) {                                                       \
        return a.y;                                                                                \
    }                                                                                              \
    static __TS_SEAMLESS T cuCabs##f(C a) {                                                        \
        return hypot##f(a.x, a.y);                                                                 \
    }                                                                                              \
    static __TS_SEAMLESS C cuConj##f(C a) {                                                        \
        return make_##C(a.x, -a.y);                                                                \
    }                                                                                              \
    static __TS_SEAMLESS C cuCadd##f(C a, C b) {                                                   \
        return make_##C(a.x + b.x, a.y + b.y);                                                     \
    }                                                                                              \
    static __TS_SEAMLESS C cuCsub##f(C a, C b) {                                                   \
        return make_##C(a.x - b.x, a.y - b.y);                                                     \
    }                                                                                              \
    static __TS_SEAMLESS C cuCmul##f(C a, C b) {                                                   \
        return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                             \
    }                                                                                              \
    static __TS_SEAMLESS C cuCfma##f(C a, C b, C c) {                                              \
        return cuCadd##f(cuCmul##f(a, b), c);                                                      \
    }                                                                                              \
    static __TS_SEAMLESS C cuCdiv##f(C a, C b) {                                                   \
        Wide x = b.x, y = b.y, norm = x * x + y * y;                                               \
        return make_##C((T)((a.x * x + a.y * y) / norm), (T)((a.y * x - a.x * y) / norm));         \
    }
__TS_COMPLEX(cuFloatComplex, float, double, f)
__TS_COMPLEX(cuDoubleComplex, double, long double, )
#undef __TS_COMPLEX

__TS_MAKER(cuComplex, (float real, float imaginary), real, imaginary)

static __TS_SEAMLESS cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) {
    return make_cuDoubleComplex(a.x, a.y);
}

static __TS_SEAMLESS cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
    return make_cuFloatComplex((float)a.x, (float)a.y);
}

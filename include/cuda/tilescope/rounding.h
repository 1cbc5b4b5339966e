// Arithmetic and conversions with a chosen rounding, and the bits of a floating-point number.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Each is X(result, name, parameters, value), and exists with the endings _rn, _rz, _ru and _rd.
#define __TS_ARITHMETIC(X, T, letter, root, fused)                                                 \
    X(T, __##letter##add, (T x, T y), x + y)                                                       \
    X(T, __##letter##sub, (T x, T y), x - y)                                                       \
    X(T, __##letter##mul, (T x, T y), (x * y))                                                     \
    X(T, __##letter##div, (T x, T y), x / y)                                                       \
    X(T, __##letter##rcp, (T x), 1 / x)                                                            \
    X(T, __##letter##sqrt, (T x), root(x))                                                         \
    X(T, __##fused, (T x, T y, T z), fused(x, y, z))
#define __TS_TO_INTEGERS(X, T)                                                                     \
    X(int, __##T##2int, (T x), tsrt_saturate(rint(x), 32, true, sizeof x))                         \
    X(unsigned, __##T##2uint, (T x), tsrt_saturate(rint(x), 32, false, sizeof x))                  \
    X(long long, __##T##2ll, (T x), tsrt_saturate(rint(x), 64, true, sizeof x))                    \
    X(unsigned long long, __##T##2ull, (T x), tsrt_saturate(rint(x), 64, false, sizeof x))
#define __TS_FROM_INTEGERS(X, T)                                                                   \
    X(T, __int2##T, (int x), x)                                                                    \
    X(T, __uint2##T, (unsigned x), x)                                                              \
    X(T, __ll2##T, (long long x), x)                                                               \
    X(T, __ull2##T, (unsigned long long x), x)
#define __TS_EACH_ROUNDED(X)                                                                       \
    __TS_ARITHMETIC(X, float, f, sqrtf, fmaf)                                                      \
    __TS_ARITHMETIC(X, double, d, sqrt, fma)                                                       \
    __TS_TO_INTEGERS(X, float)                                                                     \
    __TS_TO_INTEGERS(X, double)                                                                    \
    __TS_FROM_INTEGERS(X, float)                                                                   \
    __TS_FROM_INTEGERS(X, double)                                                                  \
    X(float, __double2float, (double x), x)

#define __TS_DECLARE(T, name, parameters, value)                                                   \
    T name##_rn parameters, name##_rz parameters, name##_ru parameters, name##_rd parameters;
__TS_EACH_ROUNDED(__TS_DECLARE)
#undef __TS_DECLARE

int __float_as_int(float x);
unsigned __float_as_uint(float x);
float __int_as_float(int x);
float __uint_as_float(unsigned x);
long long __double_as_longlong(double x);
double __longlong_as_double(long long x);
int __double2hiint(double x);
int __double2loint(double x);
double __hiloint2double(int high, int low);

#ifdef __cplusplus
}
#endif

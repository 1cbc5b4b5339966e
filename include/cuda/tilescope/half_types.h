// A 16-bit floating-point type and its pair, with their conversions. The includer defines:
//   __TS_ONE, __TS_PAIR      the types
//   __TS_RAW, __TS_RAW_PAIR  their plain forms
//   __TS_FORMAT              their __ts_format
//   __TS_NAME(a, b)          `a`, the format's word in the names of functions, and `b`
#include "../vector_functions.h"
#include "halves.h"

#include <math.h>

struct __TS_RAW {
    unsigned short x;
};

struct alignas(4) __TS_RAW_PAIR {
    unsigned short x, y;
};

#define __TS_FROM(T)                                                                               \
    __TS_SEAMLESS __TS_ONE(T value) : __x(__ts_narrow(__TS_FORMAT, value, __ts_rn)) {}             \
    __TS_SEAMLESS __TS_ONE &operator=(T value) {                                                   \
        __x = __ts_narrow(__TS_FORMAT, value, __ts_rn);                                            \
        return *this;                                                                              \
    }
#define __TS_TO(T)                                                                                 \
    __TS_SEAMLESS operator T() const {                                                             \
        return (T)__ts_to_integer(__ts_widen(__TS_FORMAT, __x), __ts_rz, sizeof(T), (T)-1 < 1);    \
    }
#define __TS_INTEGERS(T) __TS_FROM(T) __TS_FROM(unsigned T) __TS_TO(T) __TS_TO(unsigned T)

struct __TS_ONE {
    unsigned short __x;

    __TS_ONE() = default;
    __TS_SEAMLESS constexpr __TS_ONE(const __TS_RAW &raw) : __x(raw.x) {}
    __TS_SEAMLESS __TS_ONE &operator=(const __TS_RAW &raw) {
        __x = raw.x;
        return *this;
    }
    __TS_SEAMLESS void operator=(const volatile __TS_RAW &raw) volatile {
        __x = raw.x;
    }
    __TS_SEAMLESS void operator=(const __TS_RAW &raw) volatile {
        __x = raw.x;
    }
    __TS_SEAMLESS operator __TS_RAW() const {
        return {__x};
    }
    __TS_SEAMLESS operator __TS_RAW() const volatile {
        return {__x};
    }
    __TS_SEAMLESS operator float() const {
        return __ts_widen(__TS_FORMAT, __x);
    }
    __TS_SEAMLESS constexpr operator bool() const {
        return __x & 0x7fff;
    }
    __TS_FROM(float)
    __TS_FROM(double)
    __TS_TO(char)
    __TS_TO(signed char)
    __TS_TO(unsigned char)
    __TS_INTEGERS(short)
    __TS_INTEGERS(int)
    __TS_INTEGERS(long)
    __TS_INTEGERS(long long)
};

#undef __TS_INTEGERS
#undef __TS_TO
#undef __TS_FROM

struct alignas(4) __TS_PAIR {
    __TS_ONE x, y;

    __TS_PAIR() = default;
    __TS_SEAMLESS constexpr __TS_PAIR(const __TS_ONE &low, const __TS_ONE &high)
        : x(low), y(high) {}
    __TS_SEAMLESS __TS_PAIR(const __TS_RAW_PAIR &raw) : x(__TS_RAW{raw.x}), y(__TS_RAW{raw.y}) {}
    __TS_SEAMLESS operator __TS_RAW_PAIR() const {
        return {x.__x, y.__x};
    }
};

#define __TS_DEFINE(Result, name, parameters, ...)                                                 \
    __TS_SEAMLESS Result name parameters {                                                         \
        return __VA_ARGS__;                                                                        \
    }
#define __TS_WIDE(value) __ts_widen(__TS_FORMAT, (value).__x)
#define __TS_NARROW(value, rounding)                                                               \
    __TS_RAW {                                                                                     \
        __ts_narrow(__TS_FORMAT, value, rounding)                                                  \
    }

#define __TS_FROM(T, word, ending, rounding)                                                       \
    __TS_DEFINE(__TS_ONE, __TS_NAME(__##word##2, ending), (T value), __TS_NARROW(value, rounding))
#define __TS_BOTH_WAYS(T, word, rounding)                                                          \
    __TS_FROM(T, word, _##rounding, __ts_##rounding)                                               \
    __TS_DEFINE(T, __TS_NAME(__, 2##word##_##rounding), (__TS_ONE x),                              \
                (T)__ts_to_integer(__TS_WIDE(x), __ts_##rounding, sizeof(T), (T)-1 < 1))
#define __TS_CONVERSIONS(rounding)                                                                 \
    __TS_FROM(float, float, _##rounding, __ts_##rounding)                                          \
    __TS_BOTH_WAYS(short, short, rounding)                                                         \
    __TS_BOTH_WAYS(unsigned short, ushort, rounding)                                               \
    __TS_BOTH_WAYS(int, int, rounding)                                                             \
    __TS_BOTH_WAYS(unsigned, uint, rounding)                                                       \
    __TS_BOTH_WAYS(long long, ll, rounding)                                                        \
    __TS_BOTH_WAYS(unsigned long long, ull, rounding)
__TS_CONVERSIONS(rn)
__TS_CONVERSIONS(rz)
__TS_CONVERSIONS(ru)
__TS_CONVERSIONS(rd)
__TS_FROM(float, float, , __ts_rn)
__TS_FROM(double, double, , __ts_rn)
#undef __TS_CONVERSIONS
#undef __TS_BOTH_WAYS
#undef __TS_FROM

// clang-format off
__TS_DEFINE(float, __TS_NAME(__, 2float), (__TS_ONE x), __TS_WIDE(x))
__TS_DEFINE(signed char, __TS_NAME(__, 2char_rz), (__TS_ONE x), x)
__TS_DEFINE(unsigned char, __TS_NAME(__, 2uchar_rz), (__TS_ONE x), x)
__TS_DEFINE(short, __TS_NAME(__, _as_short), (__TS_ONE x), (short)x.__x)
__TS_DEFINE(unsigned short, __TS_NAME(__, _as_ushort), (__TS_ONE x), x.__x)
__TS_DEFINE(__TS_ONE, __TS_NAME(__short_as_, ), (short bits), __TS_RAW{(unsigned short)bits})
__TS_DEFINE(__TS_ONE, __TS_NAME(__ushort_as_, ), (unsigned short bits), __TS_RAW{bits})

__TS_DEFINE(__TS_PAIR, __TS_NAME(make_, 2), (__TS_ONE x, __TS_ONE y), {x, y})
__TS_DEFINE(__TS_PAIR, __TS_NAME(__halves2, 2), (__TS_ONE x, __TS_ONE y), {x, y})
__TS_DEFINE(__TS_PAIR, __TS_NAME(__floats2, 2_rn), (float x, float y), {x, y})
__TS_DEFINE(__TS_PAIR, __TS_NAME(__float2, 2_rn), (float x), {x, x})
__TS_DEFINE(__TS_PAIR, __TS_NAME(__float22, 2_rn), (float2 pair), {pair.x, pair.y})
__TS_DEFINE(float2, __TS_NAME(__, 22float2), (__TS_PAIR a), {__TS_WIDE(a.x), __TS_WIDE(a.y)})
__TS_DEFINE(float, __low2float, (__TS_PAIR a), __TS_WIDE(a.x))
__TS_DEFINE(float, __high2float, (__TS_PAIR a), __TS_WIDE(a.y))
__TS_DEFINE(__TS_ONE, __TS_NAME(__low2, ), (__TS_PAIR a), a.x)
__TS_DEFINE(__TS_ONE, __TS_NAME(__high2, ), (__TS_PAIR a), a.y)
__TS_DEFINE(__TS_PAIR, __TS_NAME(__low2, 2), (__TS_PAIR a), {a.x, a.x})
__TS_DEFINE(__TS_PAIR, __TS_NAME(__high2, 2), (__TS_PAIR a), {a.y, a.y})
__TS_DEFINE(__TS_PAIR, __TS_NAME(__lows2, 2), (__TS_PAIR a, __TS_PAIR b), {a.x, b.x})
__TS_DEFINE(__TS_PAIR, __TS_NAME(__highs2, 2), (__TS_PAIR a, __TS_PAIR b), {a.y, b.y})
__TS_DEFINE(__TS_PAIR, __lowhigh2highlow, (__TS_PAIR a), {a.y, a.x})
// clang-format on

#pragma once
#define __VECTOR_TYPES_H__

#include "tilescope/qualifiers.h"

// clang-format off
#define __TS_VECTOR(name, alignment, ...) \
    typedef struct __align__(alignment) name { __VA_ARGS__; } name;

#define __TS_VECTORS(name, T) \
    __TS_VECTOR(name##1, sizeof(T), T x) \
    __TS_VECTOR(name##2, 2 * sizeof(T), T x, y) \
    __TS_VECTOR(name##3, sizeof(T), T x, y, z) \
    __TS_VECTOR(name##4, sizeof(T) < 4 ? 4 * sizeof(T) : 16, T x, y, z, w)

#define __TS_WIDE_VECTORS(name, T) \
    __TS_VECTORS(name, T) \
    __TS_VECTOR(name##4_16a, 16, T x, y, z, w) \
    __TS_VECTOR(name##4_32a, 32, T x, y, z, w)

#define __TS_EACH_VECTOR(NARROW, WIDE) \
    NARROW(char, signed char) NARROW(uchar, unsigned char) \
    NARROW(short, short) NARROW(ushort, unsigned short) \
    NARROW(int, int) NARROW(uint, unsigned) \
    WIDE(long, long) WIDE(ulong, unsigned long) \
    WIDE(longlong, long long) WIDE(ulonglong, unsigned long long) \
    NARROW(float, float) WIDE(double, double)
// clang-format on

__TS_EACH_VECTOR(__TS_VECTORS, __TS_WIDE_VECTORS)

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __TS_SEAMLESS constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
    __TS_SEAMLESS constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
    __TS_SEAMLESS constexpr operator uint3() const {
        return uint3{x, y, z};
    }
#endif
} dim3;

#pragma once
#define __VECTOR_TYPES_H__

#include "tilescope/qualifiers.h"

#define __TS_VECTOR4(name, T, alignment)                                                           \
    typedef struct __align__(alignment) name {                                                     \
        T x, y, z, w;                                                                              \
    }                                                                                              \
    name;

#define __TS_VECTORS(name, T)                                                                      \
    typedef struct name##1 {                                                                       \
        T x;                                                                                       \
    }                                                                                              \
    name##1;                                                                                       \
    typedef struct __align__(2 * sizeof(T)) name##2 {                                              \
        T x, y;                                                                                    \
    }                                                                                              \
    name##2;                                                                                       \
    typedef struct name##3 {                                                                       \
        T x, y, z;                                                                                 \
    }                                                                                              \
    name##3;                                                                                       \
    __TS_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define __TS_WIDE_VECTORS(name, T)                                                                 \
    __TS_VECTORS(name, T) __TS_VECTOR4(name##4_16a, T, 16) __TS_VECTOR4(name##4_32a, T, 32)

#define __TS_EACH_VECTOR(NARROW, WIDE)                                                             \
    NARROW(char, signed char)                                                                      \
    NARROW(uchar, unsigned char) NARROW(short, short) NARROW(ushort, unsigned short)               \
        NARROW(int, int) NARROW(uint, unsigned) NARROW(float, float) WIDE(long, long)              \
            WIDE(ulong, unsigned long) WIDE(longlong, long long)                                   \
                WIDE(ulonglong, unsigned long long) WIDE(double, double)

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

#pragma once

#include "vector_types.h"

#define __TS_MAKER(name, parameters, ...)                                                          \
    static __TS_SEAMLESS name make_##name parameters {                                             \
        name made = {__VA_ARGS__};                                                                 \
        return made;                                                                               \
    }

#define __TS_MAKERS(name, T)                                                                       \
    __TS_MAKER(name##1, (T x), x)                                                                  \
    __TS_MAKER(name##2, (T x, T y), x, y)                                                          \
    __TS_MAKER(name##3, (T x, T y, T z), x, y, z)                                                  \
    __TS_MAKER(name##4, (T x, T y, T z, T w), x, y, z, w)

#define __TS_WIDE_MAKERS(name, T)                                                                  \
    __TS_MAKERS(name, T)                                                                           \
    __TS_MAKER(name##4_16a, (T x, T y, T z, T w), x, y, z, w)                                      \
    __TS_MAKER(name##4_32a, (T x, T y, T z, T w), x, y, z, w)

__TS_EACH_VECTOR(__TS_MAKERS, __TS_WIDE_MAKERS)

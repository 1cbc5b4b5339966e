// The arithmetic of the types that half_types.h has just defined. It forgets their parameters.

#define __TS_UNARY(name, pair_name, ...)                                                           \
    __TS_DEFINE(__TS_ONE, name, (__TS_ONE a), __VA_ARGS__)                                         \
    __TS_DEFINE(__TS_PAIR, pair_name, (__TS_PAIR a), {name(a.x), name(a.y)})
#define __TS_BINARY(name, ending, ...)                                                             \
    __TS_DEFINE(__TS_ONE, __h##name##ending, (__TS_ONE a, __TS_ONE b), __TS_RAW{__VA_ARGS__})      \
    __TS_DEFINE(__TS_PAIR, __h##name##2##ending, (__TS_PAIR a, __TS_PAIR b),                       \
                {__h##name##ending(a.x, b.x), __h##name##ending(a.y, b.y)})
#define __TS_ARITHMETIC_FOR(ending, clamp)                                                         \
    __TS_BINARY(add, ending, __ts_fused(__TS_FORMAT, __TS_WIDE(a), 1, __TS_WIDE(b), clamp))        \
    __TS_BINARY(sub, ending, __ts_fused(__TS_FORMAT, __TS_WIDE(b), -1, __TS_WIDE(a), clamp))       \
    __TS_BINARY(mul, ending, __ts_fused(__TS_FORMAT, __TS_WIDE(a), __TS_WIDE(b), -0.0f, clamp))
#define __TS_FUSED(ending)                                                                         \
    __TS_DEFINE(__TS_ONE, __hfma##ending, (__TS_ONE a, __TS_ONE b, __TS_ONE c),                    \
                __TS_RAW{__ts_fused(__TS_FORMAT, __TS_WIDE(a), __TS_WIDE(b), __TS_WIDE(c),         \
                                    __ts_clamp##ending)})                                          \
    __TS_DEFINE(__TS_PAIR, __hfma2##ending, (__TS_PAIR a, __TS_PAIR b, __TS_PAIR c),               \
                {__hfma##ending(a.x, b.x, c.x), __hfma##ending(a.y, b.y, c.y)})
#define __TS_MATHS(name, value)                                                                    \
    __TS_UNARY(h##name, h2##name, __TS_NARROW(value(__TS_WIDE(a)), __ts_rn))
#define __TS_TEST(name, test)                                                                      \
    __TS_SEAMLESS bool __h##name(__TS_ONE a, __TS_ONE b) {                                         \
        float x = __TS_WIDE(a), y = __TS_WIDE(b);                                                  \
        return test;                                                                               \
    }                                                                                              \
    __TS_DEFINE(bool, __hb##name##2, (__TS_PAIR a, __TS_PAIR b),                                   \
                __h##name(a.x, b.x) && __h##name(a.y, b.y))                                        \
    __TS_DEFINE(__TS_PAIR, __h##name##2, (__TS_PAIR a, __TS_PAIR b),                               \
                {(int)__h##name(a.x, b.x), (int)__h##name(a.y, b.y)})                              \
    __TS_DEFINE(unsigned, __h##name##2_mask, (__TS_PAIR a, __TS_PAIR b),                           \
                __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u)
#define __TS_COMPARISON_FOR(name, test)                                                            \
    __TS_TEST(name, test) __TS_TEST(name##u, test || x != x || y != y)

// clang-format off
__TS_ARITHMETIC_FOR(, __ts_clamp)
__TS_ARITHMETIC_FOR(_rn, __ts_clamp)
__TS_ARITHMETIC_FOR(_sat, __ts_clamp_sat)
__TS_FUSED()
__TS_FUSED(_sat)
__TS_FUSED(_relu)
__TS_BINARY(min, , __ts_extreme(__TS_FORMAT, a.__x, b.__x, 0, 0))
__TS_BINARY(max, , __ts_extreme(__TS_FORMAT, a.__x, b.__x, 1, 0))
__TS_BINARY(min, _nan, __ts_extreme(__TS_FORMAT, a.__x, b.__x, 0, 1))
__TS_BINARY(max, _nan, __ts_extreme(__TS_FORMAT, a.__x, b.__x, 1, 1))
__TS_DEFINE(__TS_ONE, __hdiv, (__TS_ONE a, __TS_ONE b), (double)__TS_WIDE(a) / __TS_WIDE(b))
__TS_DEFINE(__TS_PAIR, __h2div, (__TS_PAIR a, __TS_PAIR b), {__hdiv(a.x, b.x), __hdiv(a.y, b.y)})
__TS_DEFINE(__TS_PAIR, __hcmadd, (__TS_PAIR a, __TS_PAIR b, __TS_PAIR c),
            {__hfma(-__TS_WIDE(a.y), b.y, __hfma(a.x, b.x, c.x)),
             __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))})
__TS_UNARY(__hneg, __hneg2, -__TS_WIDE(a))
__TS_UNARY(__habs, __habs2, fabsf(__TS_WIDE(a)))

__TS_MATHS(ceil, ceilf)
__TS_MATHS(floor, floorf)
__TS_MATHS(rint, rintf)
__TS_MATHS(trunc, truncf)
__TS_MATHS(sqrt, sqrtf)
__TS_MATHS(rsqrt, 1.0 / sqrtl)
__TS_MATHS(rcp, 1.0 / )
__TS_MATHS(exp, expl)
__TS_MATHS(exp2, exp2l)
__TS_MATHS(exp10, exp10l)
__TS_MATHS(log, logl)
__TS_MATHS(log2, log2l)
__TS_MATHS(log10, log10l)
__TS_MATHS(sin, sinl)
__TS_MATHS(cos, cosl)
__TS_MATHS(tanh, tanhl)

__TS_COMPARISON_FOR(eq, x == y)
__TS_COMPARISON_FOR(ne, x < y || x > y)
__TS_COMPARISON_FOR(lt, x < y)
__TS_COMPARISON_FOR(le, x <= y)
__TS_COMPARISON_FOR(gt, x > y)
__TS_COMPARISON_FOR(ge, x >= y)
__TS_DEFINE(bool, __hisnan, (__TS_ONE a), __hneu(a, a))
__TS_DEFINE(__TS_PAIR, __hisnan2, (__TS_PAIR a), __hneu2(a, a))
__TS_DEFINE(int, __hisinf, (__TS_ONE a), (__TS_WIDE(a) == INFINITY) - (__TS_WIDE(a) == -INFINITY))
// clang-format on

#define __TS_OPERATOR(T, sign, function)                                                           \
    __TS_DEFINE(T, operator sign, (const T &a, const T &b), function(a, b))                        \
    __TS_DEFINE(T &, operator sign##=, (T & a, const T &b), a = function(a, b))
#define __TS_STEP(T, sign, twice, one)                                                             \
    __TS_DEFINE(T &, operator twice, (T & a), a = a sign one)                                      \
    __TS_SEAMLESS T operator twice(T &a, int) {                                                    \
        T before = a;                                                                              \
        twice a;                                                                                   \
        return before;                                                                             \
    }
#define __TS_RELATION(T, sign, function)                                                           \
    __TS_DEFINE(bool, operator sign, (const T &a, const T &b), function(a, b))
#define __TS_OPERATORS(T, all, two, divide, one)                                                   \
    __TS_OPERATOR(T, +, __hadd##two)                                                               \
    __TS_OPERATOR(T, -, __hsub##two)                                                               \
    __TS_OPERATOR(T, *, __hmul##two)                                                               \
    __TS_OPERATOR(T, /, divide)                                                                    \
    __TS_STEP(T, +, ++, one)                                                                       \
    __TS_STEP(T, -, --, one)                                                                       \
    __TS_DEFINE(T, operator+, (const T &a), a)                                                     \
    __TS_DEFINE(T, operator-, (const T &a), __hneg##two(a))                                        \
    __TS_RELATION(T, ==, all##eq##two)                                                             \
    __TS_RELATION(T, !=, all##neu##two)                                                            \
    __TS_RELATION(T, <, all##lt##two)                                                              \
    __TS_RELATION(T, <=, all##le##two)                                                             \
    __TS_RELATION(T, >, all##gt##two)                                                              \
    __TS_RELATION(T, >=, all##ge##two)
#ifndef __TS_NO_OPERATORS
__TS_OPERATORS(__TS_ONE, __h, , __hdiv, __TS_ONE(1))
#endif
#ifndef __TS_NO_PAIR_OPERATORS
__TS_OPERATORS(__TS_PAIR, __hb, 2, __h2div, __TS_PAIR(1, 1))
#endif

#ifdef __CUDACC__
#define __TS_SHUFFLE(name, Where)                                                                  \
    __TS_DEFINE(__TS_ONE, name, (unsigned mask, __TS_ONE value, Where where, int width = 32),      \
                __TS_RAW{(unsigned short)name(mask, (unsigned)value.__x, where, width)})           \
    __TS_DEFINE(__TS_PAIR, name, (unsigned mask, __TS_PAIR value, Where where, int width = 32),    \
                {name(mask, value.x, where, width), name(mask, value.y, where, width)})
__TS_SHUFFLE(__shfl_sync, int)
__TS_SHUFFLE(__shfl_up_sync, unsigned)
__TS_SHUFFLE(__shfl_down_sync, unsigned)
__TS_SHUFFLE(__shfl_xor_sync, int)
#undef __TS_SHUFFLE

__TS_SEAMLESS __TS_ONE atomicAdd(__TS_ONE *address, __TS_ONE value) {
    for (__TS_ONE old = __TS_RAW{0};;) {
        unsigned short found = atomicCAS(&address->__x, old.__x, __hadd(old, value).__x);
        if (found == old.__x)
            return old;
        old.__x = found;
    }
}

// As on a GPU, each half is atomic by itself.
__TS_SEAMLESS __TS_PAIR atomicAdd(__TS_PAIR *address, __TS_PAIR value) {
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}
#endif

#undef __TS_OPERATORS
#undef __TS_RELATION
#undef __TS_STEP
#undef __TS_OPERATOR
#undef __TS_COMPARISON_FOR
#undef __TS_TEST
#undef __TS_MATHS
#undef __TS_FUSED
#undef __TS_ARITHMETIC_FOR
#undef __TS_BINARY
#undef __TS_UNARY
#undef __TS_NARROW
#undef __TS_WIDE
#undef __TS_DEFINE
#undef __TS_NO_PAIR_OPERATORS
#undef __TS_NO_OPERATORS
#undef __TS_NAME
#undef __TS_FORMAT
#undef __TS_RAW_PAIR
#undef __TS_RAW
#undef __TS_PAIR
#undef __TS_ONE

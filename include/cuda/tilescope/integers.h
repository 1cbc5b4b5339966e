// Intrinsics on integers and their bits.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

int __popc(unsigned x);
int __popcll(unsigned long long x);
int __clz(int x);
int __clzll(long long x);
int __ffs(int x);
int __ffsll(long long x);
unsigned __fns(unsigned mask, unsigned base, int offset);
unsigned __brev(unsigned x);
unsigned long long __brevll(unsigned long long x);
unsigned __byte_perm(unsigned x, unsigned y, unsigned selector);
unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift);
unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift);
unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift);
unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift);
int __mul24(int x, int y);
unsigned __umul24(unsigned x, unsigned y);
int __mulhi(int x, int y);
unsigned __umulhi(unsigned x, unsigned y);
long long __mul64hi(long long x, long long y);
unsigned long long __umul64hi(unsigned long long x, unsigned long long y);
int __hadd(int x, int y);
int __rhadd(int x, int y);
unsigned __uhadd(unsigned x, unsigned y);
unsigned __urhadd(unsigned x, unsigned y);
unsigned __sad(int x, int y, unsigned sum);
unsigned __usad(unsigned x, unsigned y, unsigned sum);

// Two or four lanes in a word. `a` and `b` are a lane of each operand, signed where the name says.
#define __TS_SIGNED_AND_UNSIGNED(LANES, name, value)                                               \
    LANES(name##s, 1, value) LANES(name##u, 0, value)
#define __TS_COMPARISON(EITHER, LANES, name, test)                                                 \
    EITHER(LANES, cmp##name, -(test)) EITHER(LANES, set##name, test)
#define __TS_AS_UNSIGNED(LANES, name, value) LANES(name, 0, value)
// clang-format off
#define __TS_EACH_BINARY_SIMD(LANES)                                                               \
    LANES(add, 0, a + b)                                                                           \
    LANES(sub, 0, a - b)                                                                           \
    LANES(haddu, 0, (a + b) / 2)                                                                   \
    LANES(addss, 1, clamp(a + b))                                                                  \
    LANES(addus, 0, clamp(a + b))                                                                  \
    LANES(subss, 1, clamp(a - b))                                                                  \
    LANES(subus, 0, clamp(a - b))                                                                  \
    __TS_SIGNED_AND_UNSIGNED(LANES, absdiff, abs(a - b))                                           \
    __TS_SIGNED_AND_UNSIGNED(LANES, avg, (a + b + (a + b < 0 ? -1 : 1)) / 2)                       \
    __TS_SIGNED_AND_UNSIGNED(LANES, max, a > b ? a : b)                                            \
    __TS_SIGNED_AND_UNSIGNED(LANES, min, a < b ? a : b)                                            \
    __TS_COMPARISON(__TS_AS_UNSIGNED, LANES, eq, a == b)                                           \
    __TS_COMPARISON(__TS_AS_UNSIGNED, LANES, ne, a != b)                                           \
    __TS_COMPARISON(__TS_SIGNED_AND_UNSIGNED, LANES, ge, a >= b)                                   \
    __TS_COMPARISON(__TS_SIGNED_AND_UNSIGNED, LANES, gt, a > b)                                    \
    __TS_COMPARISON(__TS_SIGNED_AND_UNSIGNED, LANES, le, a <= b)                                   \
    __TS_COMPARISON(__TS_SIGNED_AND_UNSIGNED, LANES, lt, a < b)
// clang-format on

#define __TS_BINARY(name, ...)                                                                     \
    unsigned __v##name##2(unsigned x, unsigned y), __v##name##4(unsigned x, unsigned y);
#define __TS_UNARY(name) unsigned __v##name##2(unsigned x), __v##name##4(unsigned x);
__TS_EACH_BINARY_SIMD(__TS_BINARY)
__TS_SIGNED_AND_UNSIGNED(__TS_BINARY, sad, )
__TS_UNARY(abs)
__TS_UNARY(absss)
__TS_UNARY(neg)
__TS_UNARY(negss)
#undef __TS_BINARY
#undef __TS_UNARY

#ifdef __cplusplus
}

#define __TS_DOT_PRODUCTS(T, bytes, shorts, sign)                                                  \
    T __dp4a(T x, T y, T sum) __asm__("__ts_dp4a_" #sign);                                         \
    T __dp4a(bytes x, bytes y, T sum) __asm__("__ts_dp4a_" #sign);                                 \
    T __dp2a_lo(T x, T y, T sum) __asm__("__ts_dp2a_lo_" #sign);                                   \
    T __dp2a_lo(shorts x, bytes y, T sum) __asm__("__ts_dp2a_lo_" #sign);                          \
    T __dp2a_hi(T x, T y, T sum) __asm__("__ts_dp2a_hi_" #sign);                                   \
    T __dp2a_hi(shorts x, bytes y, T sum) __asm__("__ts_dp2a_hi_" #sign);
__TS_DOT_PRODUCTS(int, char4, short2, signed)
__TS_DOT_PRODUCTS(unsigned, uchar4, ushort2, unsigned)
#undef __TS_DOT_PRODUCTS

#define __TS_MIN_MAX(T, X, Y, kind)                                                                \
    T min(X x, Y y) __asm__("__ts_min_" #kind);                                                    \
    T max(X x, Y y) __asm__("__ts_max_" #kind);
#define __TS_EACH_SIGN(T, bits)                                                                    \
    __TS_MIN_MAX(T, T, T, i##bits)                                                                 \
    __TS_MIN_MAX(unsigned T, unsigned T, unsigned T, u##bits)                                      \
    __TS_MIN_MAX(unsigned T, T, unsigned T, u##bits)                                               \
    __TS_MIN_MAX(unsigned T, unsigned T, T, u##bits)
__TS_EACH_SIGN(int, 32)
__TS_EACH_SIGN(long, 64)
__TS_EACH_SIGN(long long, 64)
#undef __TS_EACH_SIGN
#undef __TS_MIN_MAX

unsigned umin(unsigned x, unsigned y) __asm__("__ts_min_u32");
unsigned umax(unsigned x, unsigned y) __asm__("__ts_max_u32");
long long llmin(long long x, long long y) __asm__("__ts_min_i64");
long long llmax(long long x, long long y) __asm__("__ts_max_i64");
unsigned long long ullmin(unsigned long long x, unsigned long long y) __asm__("__ts_min_u64");
unsigned long long ullmax(unsigned long long x, unsigned long long y) __asm__("__ts_max_u64");
#endif

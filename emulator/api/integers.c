#include "cuda/tilescope/integers.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

int __popc(unsigned x) {
    return __builtin_popcount(x);
}

int __popcll(unsigned long long x) {
    return __builtin_popcountll(x);
}

int __clz(int x) {
    return x ? __builtin_clz(x) : 32;
}

int __clzll(long long x) {
    return x ? __builtin_clzll(x) : 64;
}

int __ffs(int x) {
    return __builtin_ffs(x);
}

int __ffsll(long long x) {
    return __builtin_ffsll(x);
}

unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (!offset)
        return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    int step = offset > 0 ? 1 : -1;
    for (unsigned bit = base; bit < 32; bit += step)
        if (mask >> bit & 1 && !(offset -= step))
            return bit;
    return UINT32_MAX;
}

unsigned long long __brevll(unsigned long long x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(x);
}

unsigned __brev(unsigned x) {
    return __brevll(x) >> 32;
}

static uint64_t joined(unsigned low, unsigned high) {
    return (uint64_t)high << 32 | low;
}

unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
    unsigned result = 0;
    for (int byte = 0; byte < 4; byte++)
        result |= (joined(x, y) >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
    return result;
}

unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return joined(low, high) << (shift < 32 ? shift : 32) >> 32;
}

unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return joined(low, high) >> (shift < 32 ? shift : 32);
}

unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift & 31);
}

unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift & 31);
}

// A field of a word, extended to an int.
static int lane_of(unsigned word, int lane, int bits, bool is_signed) {
    unsigned at_top = word << (32 - bits * (lane + 1));
    return is_signed ? (int)at_top >> (32 - bits) : (int)(at_top >> (32 - bits));
}

int __mul24(int x, int y) {
    return (int)((unsigned)lane_of(x, 0, 24, true) * lane_of(y, 0, 24, true));
}

unsigned __umul24(unsigned x, unsigned y) {
    return (x & 0xffffff) * (y & 0xffffff);
}

int __mulhi(int x, int y) {
    return (int)((int64_t)x * y >> 32);
}

unsigned __umulhi(unsigned x, unsigned y) {
    return (uint64_t)x * y >> 32;
}

long long __mul64hi(long long x, long long y) {
    return (long long)((__int128)x * y >> 64);
}

unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return (unsigned __int128)x * y >> 64;
}

int __hadd(int x, int y) {
    return (int)(((int64_t)x + y) >> 1);
}

int __rhadd(int x, int y) {
    return (int)(((int64_t)x + y + 1) >> 1);
}

unsigned __uhadd(unsigned x, unsigned y) {
    return ((uint64_t)x + y) >> 1;
}

unsigned __urhadd(unsigned x, unsigned y) {
    return ((uint64_t)x + y + 1) >> 1;
}

unsigned __sad(int x, int y, unsigned sum) {
    return llabs((long long)x - y) + sum;
}

unsigned __usad(unsigned x, unsigned y, unsigned sum) {
    return llabs((long long)x - y) + sum;
}

static int saturated(int value, int bits, bool is_signed) {
    int most = (1 << (bits - is_signed)) - 1, least = is_signed ? -most - 1 : 0;
    return value < least ? least : value > most ? most : value;
}

#define clamp(value) saturated(value, bits, is_signed)
#define IN_LANES(name, count, signedness, value)                                                   \
    unsigned __v##name##count(unsigned x, unsigned y) {                                            \
        const int bits = 32 / (count);                                                             \
        const bool is_signed = signedness;                                                         \
        unsigned result = 0;                                                                       \
        for (int lane = 0; lane < (count); lane++) {                                               \
            int a = lane_of(x, lane, bits, is_signed), b = lane_of(y, lane, bits, is_signed);      \
            result |= ((value) & ((1U << bits) - 1)) << bits * lane;                               \
        }                                                                                          \
        return result;                                                                             \
    }
#define BINARY(name, signedness, value)                                                            \
    IN_LANES(name, 2, signedness, value) IN_LANES(name, 4, signedness, value)
__TS_EACH_BINARY_SIMD(BINARY)

// Of `count` lanes of x, each with a byte of y.
static unsigned dot_product(unsigned x, unsigned y, int count, bool is_signed) {
    unsigned sum = 0;
    for (int lane = 0; lane < count; lane++)
        sum += lane_of(x, lane, 32 / count, is_signed) * lane_of(y, lane, 8, is_signed);
    return sum;
}

#define DERIVED(count)                                                                             \
    unsigned __vneg##count(unsigned x) {                                                           \
        return __vsub##count(0, x);                                                                \
    }                                                                                              \
    unsigned __vnegss##count(unsigned x) {                                                         \
        return __vsubss##count(0, x);                                                              \
    }                                                                                              \
    unsigned __vabs##count(unsigned x) {                                                           \
        return __vabsdiffs##count(x, 0);                                                           \
    }                                                                                              \
    unsigned __vabsss##count(unsigned x) {                                                         \
        return __vmaxs##count(x, __vnegss##count(x));                                              \
    }                                                                                              \
    unsigned __vsads##count(unsigned x, unsigned y) {                                              \
        return dot_product(__vabsdiffs##count(x, y), 0x01010101, count, false);                    \
    }                                                                                              \
    unsigned __vsadu##count(unsigned x, unsigned y) {                                              \
        return dot_product(__vabsdiffu##count(x, y), 0x01010101, count, false);                    \
    }
DERIVED(2)
DERIVED(4)

#define DOT_PRODUCTS(sign, is_signed)                                                              \
    unsigned __ts_dp4a_##sign(unsigned x, unsigned y, unsigned sum) {                              \
        return sum + dot_product(x, y, 4, is_signed);                                              \
    }                                                                                              \
    unsigned __ts_dp2a_lo_##sign(unsigned x, unsigned y, unsigned sum) {                           \
        return sum + dot_product(x, y, 2, is_signed);                                              \
    }                                                                                              \
    unsigned __ts_dp2a_hi_##sign(unsigned x, unsigned y, unsigned sum) {                           \
        return sum + dot_product(x, y >> 16, 2, is_signed);                                        \
    }
DOT_PRODUCTS(signed, true)
DOT_PRODUCTS(unsigned, false)

#define MIN_MAX(T, kind)                                                                           \
    T __ts_min_##kind(T x, T y) {                                                                  \
        return x < y ? x : y;                                                                      \
    }                                                                                              \
    T __ts_max_##kind(T x, T y) {                                                                  \
        return x > y ? x : y;                                                                      \
    }
MIN_MAX(int32_t, i32)
MIN_MAX(uint32_t, u32)
MIN_MAX(int64_t, i64)
MIN_MAX(uint64_t, u64)

// For cooperative groups, whose ranks count the lanes of a mask.

unsigned __ts_lanes_of_ranks(unsigned mask, unsigned first, unsigned count) {
    unsigned lanes = 0;
    for (unsigned rank = 0; mask && rank < first + count; rank++, mask &= mask - 1)
        lanes |= rank >= first ? mask & -mask : 0;
    return lanes;
}

unsigned __ts_ranks_of_lanes(unsigned mask, unsigned lanes) {
    unsigned ranks = 0;
    for (unsigned rank = 0; mask; rank++, mask &= mask - 1)
        ranks |= (unsigned)((lanes & mask & -mask) != 0) << rank;
    return ranks;
}

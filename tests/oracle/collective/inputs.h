// The seeded arrays on which the cases run.
#pragma once

#include "case.h"

#include <cstring>
#include <initializer_list>
#include <random>

template <class T> T one_of(std::mt19937_64 &random, std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
}

template <class Bits, class Number> Bits bits_of(Number number) {
    Bits bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

// A whole number from -3 to 3, or one of the edges, in a format with so many bits.
inline uint64_t small_number(std::mt19937_64 &random, int exponent, int fraction) {
    uint64_t one = ((1ull << (exponent - 1)) - 1) << fraction, two = one + (1ull << fraction);
    uint64_t size = one_of<uint64_t>(random, {0, one, two, two + (1ull << (fraction - 1))});
    return size | (random() & 1) << (exponent + fraction);
}

inline uint64_t real_number(std::mt19937_64 &random, int exponent, int fraction) {
    uint64_t scale = (1ull << (exponent - 1)) - 1 - random() % 4;
    uint64_t digits = random() >> (64 - fraction);
    return digits | scale << fraction | (random() & 1) << (exponent + fraction);
}

inline uint64_t edge_number(std::mt19937_64 &random, int exponent, int fraction) {
    uint64_t least = 1ull << fraction, infinity = ((1ull << exponent) - 1) << fraction;
    uint64_t real = real_number(random, exponent, fraction);
    uint64_t size =
        one_of<uint64_t>(random, {0, 1, least - 1, least, least + 1, infinity - 1, infinity,
                                  infinity + 1, infinity + least / 2 + 2, real, real, real});
    return size ^ (random() & 1) << (exponent + fraction);
}

// One element, and its size in bytes.
inline std::pair<uint64_t, int> element(std::mt19937_64 &random, Fill fill) {
    switch (fill) {
    case FEW:
        return {random() % 3, 4};
    case NEAR_LIMITS:
        return {0x80000000 - 20000 + random() % 40000, 4};
    case E4M3:
        return {small_number(random, 4, 3), 1};
    case E5M2:
        return {small_number(random, 5, 2), 1};
    case F16:
        return {small_number(random, 5, 10), 2};
    case BF16:
        return {small_number(random, 8, 7), 2};
    case TF32: {
        uint64_t number = small_number(random, 8, 23);
        return {number | random() >> 51, 4};
    }
    case F32:
        return {small_number(random, 8, 23), 4};
    case F64:
        return {small_number(random, 11, 52), 8};
    case REAL_F16:
        return {real_number(random, 5, 10), 2};
    case REAL_F32:
        return {real_number(random, 8, 23), 4};
    case REAL_F64:
        return {real_number(random, 11, 52), 8};
    case EDGE_F16:
        return {edge_number(random, 5, 10), 2};
    case EDGE_BF16:
        return {edge_number(random, 8, 7), 2};
    case EDGE_F32:
        return {edge_number(random, 8, 23), 4};
    case EDGE_F64:
        return {edge_number(random, 11, 52), 8};
    case RARE_EDGE_F16:
        return {random() % 64 ? small_number(random, 5, 10)
                              : one_of<uint64_t>(random, {0x7c00, 0xfc00, 0x7e01}),
                2};
    case TF32_TIES:
        return {real_number(random, 8, 10) << 13 | 0x1000, 4};
    default:
        return {random(), 8};
    }
}

// A, B and C, one after the other.
inline const std::vector<uint32_t> &arrays_of(Fill fill) {
    static std::vector<uint32_t> made[FILLS];
    if (made[fill].empty()) {
        std::mt19937_64 random(fill);
        made[fill].resize(3 * ARRAY_WORDS);
        char *bytes = (char *)made[fill].data();
        for (size_t at = 0; at < 3 * ARRAY_WORDS * sizeof(uint32_t);) {
            auto [bits, size] = element(random, fill);
            memcpy(bytes + at, &bits, size);
            at += size;
        }
    }
    return made[fill];
}

inline std::vector<uint32_t> sparse_metadata() {
    std::mt19937_64 random;
    std::vector<uint32_t> words(8 * MOST_THREADS);
    for (size_t at = 0; at < words.size(); at += 8)
        for (int shift = 0; shift < 32; shift += 4) {
            words[at] |= one_of(random, {4u, 8u, 9u, 12u, 13u, 14u}) << shift;
            words[at + 1] |= one_of(random, {4u, 14u}) << shift;
            words[at + 2] |= one_of(random, {1u, 2u, 3u, 4u, 6u, 7u, 8u, 9u, 11u, 14u}) << shift;
            words[at + 3] |= random() % 16 << shift;
        }
    return words;
}

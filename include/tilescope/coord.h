// Coordinates in a grid or a tile, and sets of one tile's threads.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TS_LANES = 32, TS_TILE_WARPS = 32, TS_TILE_THREADS = TS_LANES * TS_TILE_WARPS };

typedef struct {
    uint32_t x, y, z;
} ts_dim3;

static inline uint64_t ts_volume(ts_dim3 extent) {
    return (uint64_t)extent.x * extent.y * extent.z;
}

static inline uint64_t ts_linear(ts_dim3 at, ts_dim3 extent) {
    return at.x + extent.x * (at.y + (uint64_t)extent.y * at.z);
}

static inline ts_dim3 ts_coordinates(uint64_t linear, ts_dim3 extent) {
    uint64_t row = linear / extent.x;
    return (ts_dim3){linear % extent.x, row % extent.y, row / extent.y};
}

// One bit per thread by linear index, so one word per warp.
typedef struct {
    uint32_t warp[TS_TILE_WARPS];
} ts_mask;

static inline bool ts_mask_has(const ts_mask *mask, uint32_t thread) {
    return mask->warp[thread / TS_LANES] >> thread % TS_LANES & 1;
}

static inline void ts_mask_add(ts_mask *mask, uint32_t thread) {
    mask->warp[thread / TS_LANES] |= 1U << thread % TS_LANES;
}

static inline void ts_mask_remove(ts_mask *mask, uint32_t thread) {
    mask->warp[thread / TS_LANES] &= ~(1U << thread % TS_LANES);
}

// The first member at or after `thread`, or TS_TILE_THREADS.
static inline uint32_t ts_mask_from(const ts_mask *mask, uint32_t thread) {
    for (; thread < TS_TILE_THREADS; thread = (thread | (TS_LANES - 1)) + 1) {
        uint32_t rest = mask->warp[thread / TS_LANES] >> thread % TS_LANES;
        if (rest)
            return thread + __builtin_ctz(rest);
    }
    return TS_TILE_THREADS;
}

static inline bool ts_mask_empty(const ts_mask *mask) {
    return ts_mask_from(mask, 0) == TS_TILE_THREADS;
}

ts_mask ts_mask_first(uint32_t count);
ts_mask ts_mask_and(const ts_mask *a, const ts_mask *b);
ts_mask ts_mask_or(const ts_mask *a, const ts_mask *b);
ts_mask ts_mask_without(const ts_mask *a, const ts_mask *b);
uint32_t ts_mask_count(const ts_mask *mask);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TS_EACH_THREAD(thread, mask)                                                               \
    for (uint32_t thread = ts_mask_from(mask, 0); thread < TS_TILE_THREADS;                        \
         thread = ts_mask_from(mask, thread + 1))

#define TS_EACH_BIT(bit, word)                                                                     \
    for (uint64_t bit##_rest = (word), bit;                                                        \
         bit##_rest && (bit = __builtin_ctzll(bit##_rest), true); bit##_rest &= bit##_rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

// Where the hardware keeps a thread. It names that thread for one stop only.
typedef struct {
    uint32_t device, sm, warp, lane;
} ts_slot;

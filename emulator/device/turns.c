// The order of a tile's threads. A tile's turn is some passes over them.
#include "emulator/device/device.h"

#include <stdlib.h>

// A prime, so that a thread in a loop is not always stopped at the same line of it.
enum { LINES_PER_TURN = 4093, SEEDED_LINES = 64, PASSES_PER_TURN = 64, STEPS_PER_WARP = 4096 };

static uint64_t seed;

__attribute__((constructor(101))) static void read_seed(void) {
    const char *text = getenv("TILESCOPE_SEED") ?: "0";
    char *end;
    seed = strtoull(text, &end, 10);
    if (*end || *text == '-')
        tsrt_die("TILESCOPE_SEED is \"%s\". Give a whole number, or 0 for the plain order.", text);
}

uint32_t tsrt_random(void) {
    static uint64_t count;
    if (!seed)
        return 0;
    uint64_t bits = (seed * 0xd1342543de82ef95 + ++count) * 0x9e3779b97f4a7c15;
    return (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9 >> 32;
}

static ts_fiber *next_freely(ts_resident *tile, int32_t *budget) {
    // With a seed, XOR visits warps and lanes in another order.
    uint32_t end = seed ? TS_TILE_THREADS : tile->size;
    while (tile->cursor < end) {
        uint32_t thread = (tile->cursor++ ^ tile->shuffle) % TS_TILE_THREADS;
        uint32_t lanes = tsrt_runnable(tile, thread / TS_LANES);
        if (!lanes) {
            tile->cursor = (tile->cursor + TS_LANES - 1) / TS_LANES * TS_LANES;
        } else if (lanes >> thread % TS_LANES & 1) {
            *budget = seed ? 1 + (int32_t)(tsrt_random() % SEEDED_LINES) : LINES_PER_TURN;
            return &tile->fibers[thread];
        }
    }
    return NULL;
}

static ts_fiber *next_in_lockstep(ts_resident *tile, int32_t *budget) {
    *budget = 1;
    for (; tile->cursor < TS_TILE_THREADS; tile->cursor += TS_LANES, tile->warp_steps = 0) {
        uint32_t warp = (tile->cursor ^ tile->shuffle) / TS_LANES % TS_TILE_WARPS;
        if (tile->warp_steps >= STEPS_PER_WARP && !tile->stepping.warp[warp])
            continue;
        ts_fiber *fiber = tsrt_next_in_warp(tile, warp);
        if (fiber) {
            tile->warp_steps += ts_is_polling(fiber) ? STEPS_PER_WARP / TS_LANES : 1;
            return fiber;
        }
    }
    return NULL;
}

ts_fiber *tsrt_next_in_tile(ts_resident *tile, int32_t *budget, tsrt_activity *activity) {
    for (bool is_whole_pass = false;; is_whole_pass = true) {
        ts_fiber *fiber =
            (tsrt_is_in_lockstep(tile) ? next_in_lockstep : next_freely)(tile, budget);
        if (fiber)
            return fiber;
        tsrt_activity seen = tile->activity;
        *activity = seen > *activity ? seen : *activity;
        tile->activity = TSRT_STILL;
        tile->cursor = 0;
        tile->shuffle = tsrt_random();
        if (is_whole_pass || seen < TSRT_WORKING ||
            ++tile->passes >= (seed ? 1 + tile->shuffle % 4 : PASSES_PER_TURN)) {
            tile->passes = 0;
            return NULL;
        }
    }
}

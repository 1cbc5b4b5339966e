// Moves one tile for `tile run-to`, `tile next`, `tile step` and `tile barrier`.
#include "emulator/device/device.h"

#include <time.h>

static ts_emulated_tile_run *const tile_run = &tilescope_emulator.tile_run;

static double last_work;
static uint32_t still_turns;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

ts_fiber *tsrt_next_on_tile_run(int32_t *budget, ts_stop_reason *reason) {
    static tsrt_activity activity;
    ts_resident *tile = tile_run->tile;
    *reason = TS_STOP_ARRIVED;
    if (tile_run->has_lost_tile)
        return NULL;
    if (!tile_run->is_under_way) {
        tile_run->is_under_way = true;
        tile->gathered = tile->stepping = (ts_mask){0};
        tile->cursor = still_turns = 0;
        last_work = now();
        if (!tile_run->has_begun)
            tsrt_begin_tile_run(tile);
    }
    for (;; activity = TSRT_STILL) {
        ts_fiber *fiber = tsrt_next_in_tile(tile, budget, &activity);
        if (fiber)
            return fiber;
        if (!ts_mask_empty(&tile->gathered)) {
            tsrt_record_hit(tile, &tile->gathered);
            *reason = TS_STOP_HIT;
            return NULL;
        }
        still_turns = activity == TSRT_STILL ? still_turns + 1 : 0;
        if (activity == TSRT_WORKING)
            last_work = now();
        if (still_turns > 8 || now() - last_work > tile_run->timeout_seconds) {
            *reason = tsrt_end_of_tile_run(tile);
            return NULL;
        }
    }
}

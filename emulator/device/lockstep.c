// Runs a warp a line at a time, as a GPU would. That is several times slower than letting each
// thread run on, so it is only for tiles that the user is about to look at.
#include "emulator/device/device.h"

bool tsrt_is_in_lockstep(const ts_resident *tile) {
    const ts_emulator *device = &tilescope_emulator;
    return device->tile_run.tile || device->watches_all || (tile->is_wanted && device->armed_count);
}

static uint64_t depth_of(const ts_fiber *fiber) {
    return fiber->kernel_frame - fiber->context.general[TS_RBP];
}

static int order(const ts_fiber *a, const ts_fiber *b) {
    if (!depth_of(a) && !depth_of(b))
        return (tsrt_pc(a) > tsrt_pc(b)) - (tsrt_pc(a) < tsrt_pc(b));
    uint64_t first[TSRT_MOST_FRAMES], second[TSRT_MOST_FRAMES];
    return ts_position_order(tsrt_position(a, first), tsrt_position(b, second));
}

uint32_t tsrt_lanes_with(const ts_resident *tile, uint32_t warp, uint32_t lanes, uint32_t lane) {
    uint32_t found = 0;
    TS_EACH_BIT (other, lanes)
        found |= (uint32_t)!order(tsrt_lane(tile, warp, other), tsrt_lane(tile, warp, lane))
                 << other;
    return found;
}

uint32_t tsrt_leading_lanes(const ts_resident *tile, uint32_t warp) {
    uint32_t runnable = tsrt_runnable(tile, warp), leading = 0;
    const ts_fiber *leader = NULL;
    // A lane that polls may be waiting for one that is ahead of it.
    TS_EACH_BIT (lane, runnable) {
        const ts_fiber *fiber = tsrt_lane(tile, warp, lane);
        int side = ts_is_polling(fiber) ? 1 : leader ? order(fiber, leader) : -1;
        if (side < 0) {
            leader = fiber;
            leading = 0;
        }
        leading |= (uint32_t)(side <= 0) << lane;
    }
    if (leading || !runnable)
        return leading;
    static uint64_t spread;
    spread += 0x9e3779b97f4a7c15;
    uint32_t later = runnable & UINT32_MAX << (spread >> 59);
    return tsrt_lanes_with(tile, warp, runnable, __builtin_ctz(later ?: runnable));
}

ts_fiber *tsrt_next_in_warp(ts_resident *tile, uint32_t warp) {
    ts_emulated_tile_run *tile_run = &tilescope_emulator.tile_run;
    if (tile->gathered.warp[warp] || (tile_run->tile && tile_run->arrived.warp[warp]))
        return NULL;
    uint32_t lanes = tile->stepping.warp[warp] & tsrt_runnable(tile, warp);
    if (!lanes) {
        if (tile->warps_in_sync >> warp & 1)
            tsrt_answer_active_masks(tile, warp);
        lanes = tsrt_leading_lanes(tile, warp);
        tile->stepping.warp[warp] = 0;
        if (!lanes || (tile_run->tile && tsrt_ends_tile_run(tile, warp, lanes)) ||
            (tile->gathered.warp[warp] = tsrt_hitting_lanes(tile, warp, lanes)))
            return NULL;
    }
    tile->stepping.warp[warp] = lanes & (lanes - 1);
    return tsrt_lane(tile, warp, __builtin_ctz(lanes));
}

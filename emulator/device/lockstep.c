// Runs a warp a line at a time, as a GPU would. That is several times slower than letting each
// thread run on, so it is only for tiles that the user is about to look at.
#include "emulator/device/device.h"

bool tsrt_is_in_lockstep(const ts_resident *tile) {
    const ts_emulator *device = &tilescope_emulator;
    return device->tile_run.tile || device->watches_all || (tile->is_wanted && device->armed_count);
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

// Lockstep runs a warp one line at a time, as a GPU would. That is several times slower than
// letting each thread run on, so it is only for tiles that the user is about to look at.
//
// The runnable lanes that are furthest behind form the warp's leading group (lanes.c). Positions
// compare by return addresses and then by PC, and unoptimised code lies in the order of its source,
// so lanes that a branch has parted meet again after it. The group is kept in `stepping`, and each
// of its lanes runs one line before the next group is chosen.
//
// A warp is held only between groups, when the group is about to hit a breakpoint or has ended its
// part of a tile run. The user therefore sees all lanes of a group at the start of the same line.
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

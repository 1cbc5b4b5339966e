// Decides when a warp has gone far enough in a tile run.
#include "emulator/device/device.h"

static ts_emulated_tile_run *const tile_run = &tilescope_emulator.tile_run;

// Where each warp's step began.
static struct {
    const ts_safepoint_record *place; // NULL when that is not known.
    uint64_t depth;
    bool has_moved;
} origins[TS_TILE_WARPS];
static bool passes_barrier, has_met_end;

static uint64_t depth_of(const ts_fiber *fiber) {
    uint64_t room[TSRT_MOST_FRAMES];
    return tsrt_position(fiber, room).count;
}

static bool is_goal(const ts_fiber *fiber) {
    for (uint32_t index = 0; index < tile_run->goal_count; index++)
        if (tile_run->goals[index] == tsrt_pc(fiber))
            return true;
    return false;
}

static void arrive(const ts_resident *tile, uint32_t warp, uint32_t lanes) {
    tile_run->arrived.warp[warp] = lanes;
    TS_EACH_BIT (lane, lanes) {
        ts_fiber *fiber = tsrt_lane(tile, warp, lane);
        fiber->encounter = fiber->encounter ?: TS_STEPPED_ONTO;
    }
}

void tsrt_begin_tile_run(ts_resident *tile) {
    tile_run->has_begun = passes_barrier = true;
    has_met_end = false;
    for (uint32_t warp = 0; warp < tsrt_warps(tile); warp++) {
        uint32_t lanes = tsrt_leading_lanes(tile, warp), waits = !lanes;
        lanes = lanes ?: tile->live.warp[warp];
        if (!lanes)
            continue;
        const ts_fiber *leader = tsrt_lane(tile, warp, __builtin_ctz(lanes));
        origins[warp].place =
            leader->is_between_safepoints ? NULL : tsrt_safepoint_record(tsrt_pc(leader));
        origins[warp].depth = depth_of(leader);
        origins[warp].has_moved = waits;
        passes_barrier &= waits || tsrt_safepoint_kinds(leader) & TS_SAFEPOINT_BARRIER;
        // Setting out from a breakpoint is not hitting it.
        TS_EACH_BIT (lane, lanes) {
            ts_fiber *fiber = tsrt_lane(tile, warp, lane);
            fiber->encounter = fiber->encounter ?: TS_STEPPED_ONTO;
        }
    }
}

static bool is_another_line(const ts_fiber *leader, uint32_t warp) {
    const ts_safepoint_record *from = origins[warp].place,
                              *to = tsrt_safepoint_record(tsrt_pc(leader));
    uint64_t depth = depth_of(leader);
    if (depth != origins[warp].depth)
        return depth < origins[warp].depth || tile_run->step == TS_BY_LINE_INTO_CALLS;
    return !from || from->line != to->line ||
           (const char *)from + from->file != (const char *)to + to->file;
}

bool tsrt_ends_tile_run(const ts_resident *tile, uint32_t warp, uint32_t lanes) {
    const ts_fiber *leader = tsrt_lane(tile, warp, __builtin_ctz(lanes));
    uint32_t kinds = tsrt_safepoint_kinds(leader);
    bool has_moved = origins[warp].has_moved, has_arrived;
    origins[warp].has_moved = true;
    if (tile_run->step == TS_TO_GOALS)
        has_arrived = is_goal(leader);
    else if (tile_run->step == TS_BY_BARRIER)
        has_arrived = kinds & TS_SAFEPOINT_BARRIER && (has_moved || !passes_barrier);
    else
        has_arrived = has_moved && kinds & TS_SAFEPOINT_LINE && is_another_line(leader, warp);
    if (has_arrived)
        arrive(tile, warp, lanes);
    // If no barrier lies ahead, the tile is not lost. But others may need these lanes to exit.
    bool holds = tile_run->step == TS_BY_BARRIER && kinds & TS_SAFEPOINT_END &&
                 ts_mask_empty(&tile->blocked);
    has_met_end |= holds;
    return has_arrived || holds;
}

ts_stop_reason tsrt_end_of_tile_run(const ts_resident *tile) {
    if (has_met_end && ts_mask_empty(&tile_run->arrived))
        return TS_STOP_NO_BARRIER;
    for (uint32_t warp = 0; warp < tsrt_warps(tile); warp++)
        if (tile->live.warp[warp] && !tile_run->arrived.warp[warp])
            return TS_STOP_STUCK;
    return TS_STOP_ARRIVED;
}

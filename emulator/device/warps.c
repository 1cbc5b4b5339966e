// Shuffles, votes and the other primitives that wait for some lanes of a warp.
#include "emulator/checks/ordering.h"
#include "emulator/device/device.h"

enum { ACTIVE, COLLECTIVE, ORDERING_COLLECTIVE };

void tsrt_wait_for_lanes(ts_fiber *fiber, tsrt_member *member, uint32_t mask,
                         tsrt_collective *perform, bool orders_memory) {
    uint32_t operation = orders_memory ? ORDERING_COLLECTIVE : COLLECTIVE;
    fiber->pending = member;
    tsrt_mark_blocked(fiber, TS_AT_WARP_SYNC, mask ? operation : ACTIVE, mask, (uint64_t)perform);
}

static void perform_collective(ts_fiber *warp, uint32_t lanes) {
    const ts_fiber *first = &warp[__builtin_ctz(lanes)];
    tsrt_collective *perform = (tsrt_collective *)first->operand; // NOLINT(*-int-to-ptr)
    perform((const tsrt_member *)first->pending - __builtin_ctz(lanes), lanes);
    TS_EACH_BIT (lane, lanes)
        warp[lane].blockage = TS_RUNNABLE;
    first->tile->blocked.warp[first->thread / TS_LANES] &= ~lanes;
}

// The lanes that wait with this one, if none is missing.
static uint32_t complete_group(const ts_resident *tile, uint32_t warp, const ts_fiber *fiber) {
    uint32_t lanes = fiber->expected & tile->live.warp[warp];
    if (fiber->blockage != TS_AT_WARP_SYNC || lanes & ~tile->blocked.warp[warp])
        return 0;
    TS_EACH_BIT (lane, lanes) {
        const ts_fiber *other = tsrt_lane(tile, warp, lane);
        if (other->blockage != TS_AT_WARP_SYNC || other->operation != fiber->operation ||
            other->operand != fiber->operand || (other->expected & tile->live.warp[warp]) != lanes)
            return 0;
    }
    return lanes;
}

void tsrt_answer_active_masks(ts_resident *tile, uint32_t warp) {
    uint32_t asking = 0;
    TS_EACH_BIT (lane, tile->blocked.warp[warp]) {
        const ts_fiber *fiber = tsrt_lane(tile, warp, lane);
        asking |= (uint32_t)(fiber->blockage == TS_AT_WARP_SYNC && fiber->operation == ACTIVE)
                  << lane;
    }
    while (asking) {
        uint32_t together = tsrt_lanes_with(tile, warp, asking, __builtin_ctz(asking));
        perform_collective(tsrt_lane(tile, warp, 0), together);
        asking &= ~together;
    }
}

static bool has_working_lane(const ts_resident *tile, uint32_t warp) {
    TS_EACH_BIT (lane, tile->live.warp[warp] & ~tile->blocked.warp[warp])
        if (!ts_is_polling(tsrt_lane(tile, warp, lane)))
            return true;
    return false;
}

void tsrt_open_warp(ts_resident *tile, uint32_t warp) {
    if (!(tile->warps_in_sync >> warp & 1))
        return;
    ts_fiber *fibers = tsrt_lane(tile, warp, 0);
    bool still_waits = false;
    for (uint32_t rest = tile->blocked.warp[warp]; rest;) {
        uint32_t first = __builtin_ctz(rest), lanes = complete_group(tile, warp, &fibers[first]);
        rest &= ~lanes & (rest - 1);
        still_waits |= !lanes && fibers[first].blockage == TS_AT_WARP_SYNC;
        if (!lanes)
            continue;
        tsrt_order_warp(tile, warp, lanes, fibers[first].operation == ORDERING_COLLECTIVE);
        perform_collective(fibers, lanes);
    }
    if (!still_waits)
        tile->warps_in_sync &= ~(1U << warp);
    // Lanes gather at __activemask for as long as any other might still come.
    else if (!has_working_lane(tile, warp))
        tsrt_answer_active_masks(tile, warp);
}

void tsrt_open_warp_of(ts_fiber *fiber) {
    ts_resident *tile = fiber->tile;
    uint32_t warp = fiber->thread / TS_LANES;
    if (tile->warps_in_sync >> warp & 1 &&
        (complete_group(tile, warp, fiber) || !has_working_lane(tile, warp)))
        tsrt_open_warp(tile, warp);
}

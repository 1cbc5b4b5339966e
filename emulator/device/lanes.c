// Compares the places of the lanes of a warp.
#include "emulator/device/device.h"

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
        if (ts_is_polling(fiber))
            continue;
        int side = leader ? order(fiber, leader) : -1;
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

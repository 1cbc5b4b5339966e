#include "tilescope/coord.h"

ts_mask ts_mask_first(uint32_t count) {
    ts_mask mask = {0};
    for (uint32_t warp = 0; warp < TS_TILE_WARPS && warp * TS_LANES < count; warp++) {
        uint32_t rest = count - warp * TS_LANES;
        mask.warp[warp] = rest >= TS_LANES ? UINT32_MAX : (1U << rest) - 1;
    }
    return mask;
}

ts_mask ts_mask_and(const ts_mask *a, const ts_mask *b) {
    ts_mask outside = ts_mask_without(a, b);
    return ts_mask_without(a, &outside);
}

ts_mask ts_mask_or(const ts_mask *a, const ts_mask *b) {
    ts_mask mask;
    for (int warp = 0; warp < TS_TILE_WARPS; warp++)
        mask.warp[warp] = a->warp[warp] | b->warp[warp];
    return mask;
}

ts_mask ts_mask_without(const ts_mask *a, const ts_mask *b) {
    ts_mask mask;
    for (int warp = 0; warp < TS_TILE_WARPS; warp++)
        mask.warp[warp] = a->warp[warp] & ~b->warp[warp];
    return mask;
}

uint32_t ts_mask_count(const ts_mask *mask) {
    uint32_t count = 0;
    for (int warp = 0; warp < TS_TILE_WARPS; warp++)
        count += __builtin_popcount(mask->warp[warp]);
    return count;
}

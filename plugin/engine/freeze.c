#include "engine/freeze.h"

#include "tilescope/session.h"

static ts_mask frozen_in(const ts_launch *launch, uint64_t tile) {
    return ts_marks_of(ts_frozen(), launch, tile);
}

static bool reaches_queue(const ts_launch *launch) {
    return ts_marks_reach(ts_frozen(), launch, ts_tiles_begun(launch));
}

static const ts_frozen_set frozen_set = {frozen_in, reaches_queue};

static void widen_to_warps(ts_region *region) {
    TS_EACH (patch, *region)
        for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)
            if (patch->threads.warp[warp])
                patch->threads.warp[warp] = UINT32_MAX;
}

// A freeze costs time at every resumption, so it ends when nothing that can still run is frozen.
static ts_error anything_frozen(bool *found) {
    ts_tiles resident;
    TS_TRY(ts_resident_tiles(&resident));
    *found = false;
    TS_EACH (tile, resident) {
        const ts_launch *launch = (*tile)->launch;
        ts_mask frozen = frozen_in(launch, (*tile)->index);
        frozen = ts_mask_and(&frozen, &(*tile)->live);
        *found |= !ts_mask_empty(&frozen) ||
                  ((tile == resident.items || tile[-1]->launch != launch) && reaches_queue(launch));
    }
    return NULL;
}

static bool chooses_everything(const ts_selector *selector) {
    return (selector->tiles.all || selector->tiles.frozen) && !selector->threads.given &&
           !selector->where && !selector->flagged && !selector->has_kernel;
}

ts_error ts_set_frozen(ts_selector selector, bool frozen, bool others) {
    TS_TRY(ts_target->cannot_run);
    bool is_any_frozen = false;
    ts_error error = NULL;
    if (frozen || others || !chooses_everything(&selector)) {
        ts_region region;
        TS_TRY(ts_choose_region(selector, others, &region));
        widen_to_warps(&region);
        ts_marks_change(ts_frozen(), &region, frozen, others);
        // The marks have changed already, so the target must hear of them whatever fails.
        error = anything_frozen(&is_any_frozen);
        is_any_frozen |= error != NULL;
    }
    if (!is_any_frozen)
        ts_marks_clear(ts_frozen());
    TS_TRY(ts_target->freeze(is_any_frozen ? &frozen_set : NULL));
    return error;
}

ts_error ts_require_thawed(const ts_tile *tile) {
    ts_mask frozen = frozen_in(tile->launch, tile->index);
    frozen = ts_mask_and(&frozen, &tile->live);
    if (ts_mask_empty(&frozen))
        return NULL;
    return ts_errorf("Threads %s of %s are frozen. Use `tile thaw` first.",
                     ts_excerpt(ts_mask_text(&frozen)), ts_tile_text(tile));
}

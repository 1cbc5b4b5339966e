// Which warps must not move, for the resumptions and the steps that go around them.
#pragma once

#include "targets/cuda/control/state.h"

static inline bool cuda_warp_is_frozen(const cuda_control *control, const ts_tile *tile,
                                       uint32_t warp) {
    ts_mask frozen = control->frozen_set->threads(tile->launch, tile->index);
    return frozen.warp[warp] & tile->live.warp[warp];
}

// Makes sure that no frozen tile of this tile's launch can begin unseen.
static inline ts_error cuda_guard_queue(const cuda_control *control, cuda_traps *traps,
                                        const ts_tile *tile) {
    if (!control->frozen_set->reaches_queue(tile->launch))
        return NULL;
    return cuda_plant(traps, tile->launch->entry, CUDA_HALT);
}

#include "targets/cuda/control/hits.h"

#include "targets/cuda/control/gate_hits.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

#include <stdlib.h>

void cuda_dismiss_hits(cuda_control *control) {
    control->hits.are_seen = true;
    control->hits.motions = control->motions;
}

static ts_error add_hits_on(uint32_t device, uint32_t sm, ts_hits *hits) {
    uint64_t broken = 0;
    ts_tiles tiles = {0};
    CUDA_TRY(cuda.broken_warps(device, sm, &broken), "find stopped warps");
    broken |= cuda_brought_warps(cuda_this_control(), device, sm);
    if (broken)
        TS_TRY(cuda_tiles_on(device, sm, &tiles));
    TS_EACH (tile, tiles) {
        ts_hit hit = {*tile};
        CUDA_EACH_WARP (warp, *tile)
            if (broken >> (*tile)->warps[warp]->slot & 1)
                hit.threads.warp[warp] = (*tile)->active.warp[warp];
        if (cuda_gates_may_trap())
            TS_TRY(cuda_add_gated_hit(cuda_this_control(), hit, hits));
        else if (!ts_mask_empty(&hit.threads))
            *TS_PUSH(ts_scratch, *hits) = hit;
    }
    return NULL;
}

static int by_tile(const void *a, const void *b) {
    return ts_tile_order(((const ts_hit *)a)->tile, ((const ts_hit *)b)->tile);
}

ts_error cuda_hits(ts_hits *hits, bool *are_new) {
    *hits = (ts_hits){0};
    cuda_control *control = cuda_this_control();
    *are_new = !control->hits.are_seen || control->hits.motions != control->motions;
    uint32_t devices = 0, sms = 0;
    if (*are_new)
        CUDA_TRY(cuda.device_count(&devices), "count the GPUs");
    for (uint32_t device = 0; device < devices; device++) {
        CUDA_TRY(cuda.sm_count(device, &sms), "count the SMs");
        for (uint32_t sm = 0; sm < sms; sm++)
            TS_TRY(add_hits_on(device, sm, hits));
    }
    TS_SORT(*hits, by_tile);
    cuda_dismiss_hits(control);
    return NULL;
}

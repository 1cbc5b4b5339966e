#include "targets/cuda/control/peers.h"

#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

ts_error cuda_find_peers(const ts_tile *tile, ts_tiles *peers) {
    ts_launch_id id = tile->launch->id;
    uint32_t sms = 0;
    *peers = (ts_tiles){0};
    CUDA_TRY(cuda.sm_count(id.device, &sms), "count the SMs");
    // A cluster's SMs tend to have neighbouring numbers, so the search goes outwards.
    for (uint32_t tried = 0; tried < sms && peers->count + 1 < tile->launch->cluster_tiles;
         tried++) {
        uint32_t sm = (tile->sm + (tried % 2 ? (tried + 1) / 2 : sms - tried / 2)) % sms;
        ts_tiles residents;
        TS_TRY(cuda_read_sm(ts_scratch, id.device, sm, &residents));
        TS_EACH (other, residents)
            if (ts_same_launch((*other)->launch->id, id) && (*other)->index != tile->index &&
                ts_cluster_member(*other, 0) == ts_cluster_member(tile, 0))
                *TS_PUSH(ts_scratch, *peers) = *other;
    }
    cuda_sort_tiles(peers);
    return NULL;
}

ts_error cuda_reread_tile(ts_arena *arena, const ts_tile *tile, const ts_tile **now) {
    ts_tiles residents;
    *now = NULL;
    TS_TRY(cuda_read_sm(arena, tile->launch->id.device, tile->sm, &residents));
    TS_EACH (other, residents)
        if (!ts_tile_order(*other, tile))
            *now = *other;
    return NULL;
}

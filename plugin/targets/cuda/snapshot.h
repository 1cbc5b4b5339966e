// The tiles that are resident at this stop, read one SM at a time as they are needed. A wrapped
// driver call has a stop of its own, so compare launches and tiles by their ids, not their
// addresses.
#pragma once

#include "base/memory.h"
#include "targets/cuda/driver/api.h"
#include "tilescope/target.h"

ts_error cuda_begin_snapshot(bool is_dump);

ts_error cuda_tiles(ts_tiles *tiles);
ts_error cuda_find_tile(ts_launch_id launch, uint64_t index, const ts_tile **tile);
ts_error cuda_thread_in(ts_slot slot, const ts_tile **tile, uint32_t *thread);

// Reads an SM afresh, outside the snapshot, for code that has moved warps.
ts_error cuda_read_sm(ts_arena *arena, uint32_t device, uint32_t sm, ts_tiles *tiles);

// The same within the snapshot.
ts_error cuda_tiles_on(uint32_t device, uint32_t sm, ts_tiles *tiles);
ts_error cuda_launch_of(ts_launch_id id, const ts_launch **launch);
ts_error cuda_sm_has_faulted(uint32_t device, uint32_t sm, bool *answer);

// Reads one warp's tile afresh, and gives its position in it. Leaves NULL when the slot is empty.
ts_error cuda_find_warp(ts_slot at, const ts_tile **tile, uint32_t *warp);

// The first thread that a warp will run.
static inline uint32_t cuda_warp_leader(const ts_tile *tile, uint32_t warp) {
    return warp * TS_LANES + __builtin_ctz(tile->active.warp[warp] ?: tile->live.warp[warp]);
}

static inline uint64_t cuda_warp_pc(const ts_tile *tile, uint32_t warp) {
    return ts_thread_pc(tile, cuda_warp_leader(tile, warp));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDA_EACH_WARP(warp, tile)                                                                 \
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)                                          \
        if ((tile)->warps[warp])
// NOLINTEND(bugprone-macro-parentheses)

void cuda_sort_tiles(ts_tiles *tiles);
ts_error cuda_failure(cuda_result result, const char *action);

#define CUDA_TRY(call, action)                                                                     \
    do {                                                                                           \
        cuda_result result_ = (call);                                                              \
        if (result_)                                                                               \
            return cuda_failure(result_, action);                                                  \
    } while (0)

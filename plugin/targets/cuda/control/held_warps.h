// The driver never runs a warp again once a stop has found it waiting at a barrier. A pipeline
// stops all the time, so its warps are held just before each barrier, and pass it together.
#pragma once

#include "targets/cuda/control/checkpoints.h"
#include "targets/cuda/control/state.h"

// Masks are by slot. These are the warps that stand before a barrier.
uint64_t cuda_held_warps(const cuda_checkpoints *checkpoints, ts_tiles tiles, uint64_t warps);

typedef struct {
    uint64_t held, parked; // Together, the warps that the drive wants to move.
    bool on_chance;        // A barrier that may open, through arrivals that were not seen, will do.
} cuda_holding;

// Chooses held warps whose barrier will open if they run.
ts_error cuda_choose_release(const cuda_checkpoints *checkpoints, ts_tiles tiles,
                             cuda_holding holding, uint64_t *released);
// The arrivals of released warps are remembered from one tile run to the next, if nothing else has
// moved a warp between them. Call these before and after.
void cuda_recall_barrier_arrivals(const cuda_control *control, bool is_tile_run);
void cuda_keep_barrier_arrivals(const cuda_control *control);
// Lifts the traps that hold these warps, and gives their addresses.
ts_addresses cuda_lift_holds(const cuda_checkpoints *checkpoints, cuda_traps *traps, ts_tiles tiles,
                             uint64_t warps);

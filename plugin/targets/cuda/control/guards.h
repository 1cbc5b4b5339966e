// The traps that a drive plants for its own sake, so that each call of the driver comes back.
#pragma once

#include "targets/cuda/control/checkpoints.h"
#include "targets/cuda/control/traps.h"

// Set the first two members, and zero the rest.
typedef struct {
    bool follows_pipelines; // A kernel with mbarriers gets checkpoints.
    bool follows_clusters;  // So does one with clusters.

    bool uses_checkpoints;
    cuda_survey survey;
    cuda_checkpoints checkpoints;
    size_t loops_planted, checkpoints_planted;
} cuda_guards;

// Reads the code that this tile can reach, and so settles `uses_checkpoints`.
ts_error cuda_survey_tile(cuda_guards *guards, const ts_tile *tile);
// Plants those that have been found since the last call.
ts_error cuda_plant_guards(cuda_guards *guards, cuda_traps *traps);
// The guard that belongs at an address, or CUDA_LIFTED.
cuda_trap_kind cuda_guard_at(const cuda_guards *guards, uint64_t address);
// NULL when none is in use there.
const cuda_checkpoint *cuda_checkpoint_in_use(const cuda_guards *guards, uint64_t address);

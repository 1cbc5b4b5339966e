// Says why a tile run makes no progress.
#pragma once

#include "targets/cuda/control/drive.h"

// What holds up the warps of one tile.
typedef struct {
    cuda_hindrance hindrance; // The most telling one, and where.
    uint64_t pc;
    bool has_arrivals;   // Some warps stand at their goals.
    bool may_need_peers; // The other tiles of its cluster could end a wait.
    bool has_frozen;
    bool has_frozen_elsewhere; // Than at the cluster barrier.
} cuda_stall;

// Of a tile whose wanted warps have all been parked.
cuda_stall cuda_stall_of(cuda_drive *drive, const ts_tile *tile);

typedef struct {
    uint64_t index;
    cuda_stall stall;
} cuda_stalled_tile;

// A drive with checkpoints gives the tile, and then its peers if it may need them. The answer is
// NULL when the place cannot be named.
const char *cuda_explain_stall(const cuda_drive *drive, const ts_tile_run *run,
                               const cuda_stalled_tile *tiles, size_t count);

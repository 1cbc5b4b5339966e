// The warps that line gates treat specially. An excused warp stands at a line whose hit has been
// examined, and so passes that gate once. A parked warp sleeps in its gate.
#pragma once

#include "targets/cuda/gates/steering.h"

typedef struct {
    ts_launch_id launch;
    uint64_t tile;
    uint32_t warp; // By its position in the tile.
    cuda_steering *steering;
    uint32_t site;
    bool is_written;
} cuda_marked_warp;

typedef TS_LIST(cuda_marked_warp) cuda_marked_warps;

// It does nothing unless the warp is in a line gate.
ts_error cuda_excuse_warp(const ts_tile *tile, uint32_t warp);
// Drops the excuses of the warps that have left their gates. It reads the snapshot.
ts_error cuda_drop_stale_excuses(uint32_t device);
// Replaces those of this device.
void cuda_set_parked(uint32_t device, cuda_marked_warps parked);

// Learns which excuses the gates have used. Call it before the steering is cleared.
ts_error cuda_read_marks(cuda_steering *steering);
void cuda_add_marks(cuda_steering *steering);

void cuda_widen_span(ts_gate_span *span, uint64_t first, uint64_t last);

// Makes the mock driver's GPU fail in one launch, as these variables say:
//
//   FATE       none, fault, silent (a fault with no dump), hang or nan
//   AT         the launch, counted over all kernels and replays
//   ON_RANK    only the process whose rank is this fails
//   DUMP       a real GPU's dump, which the driver passes off as its own
//   ADDRESSES  those of the allocations, with commas between
#pragma once

#include "tilescope/coord.h"

#include <stdbool.h>

extern int gpu_error;

bool gpu_has_fate(void);
// 0 when none is left.
uint64_t gpu_next_address(void);
// Runs a kernel. True if its stream goes no further.
bool gpu_stops_in(ts_dim3 grid, ts_dim3 tile, const void *switches, const void *control);

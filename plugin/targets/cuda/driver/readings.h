// Keeps what the driver tells cuda-gdb of the whole device, which spares a call for each warp.
#pragma once

#include "targets/cuda/driver/api.h"

// The same calls, watched. It forgets all that was kept.
cuda_api cuda_keep_readings(const cuda_api *driver);
// Only those of them that cuda-gdb must make through Tilescope for anything to be kept.
cuda_api cuda_watched_calls(void);
// A number for the call that is running warps now, or 0. Any thread may ask.
uint64_t cuda_running_call(void);
// Fills in the launch, the tile, and the lanes' masks and PCs. The first valid lane gets the index
// of the warp's first thread. False if the warp is not known, or may have moved since it was read.
bool cuda_recall_warp(uint32_t device, uint32_t sm, uint32_t warp, cuda_warp_state *state);

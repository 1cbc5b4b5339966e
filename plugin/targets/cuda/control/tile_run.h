// Runs one tile to its goals. The warps move inside an instruction step of cuda-gdb's own, so that
// it refreshes its frames and registers afterwards.
#pragma once

#include "tilescope/target.h"

ts_error cuda_run_tile(ts_tile_run *tile_run);

bool cuda_tile_run_is_pending(void);
// For the wrapped step. False when there is no journey.
bool cuda_run_pending_tile_run(void);

// Whether the last journey left this warp at its goal without its hitting a breakpoint there, and
// nothing has run since. Only such a warp is held by a breakpoint that is put under it.
bool cuda_has_just_arrived(const ts_tile *tile, uint32_t warp);
void cuda_forget_arrivals(void);

// Runs one tile to its goals.
#pragma once

#include "targets/cuda/control/state.h"

// The wrappers must be installed.
ts_error cuda_run_tile(ts_tile_run *tile_run);
// For the wrapped step, while `control` has a tile run.
void cuda_make_pending_run(cuda_control *control);

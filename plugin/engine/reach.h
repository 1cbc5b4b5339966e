// Where in its function a thread could still go.
#pragma once

#include "base/map.h"
#include "tilescope/target.h"

// Whether threads with this stack could go on to that address, whatever their branches decide. It
// is true where the code does not tell. Zero-initialise `memo` before the first call.
ts_error ts_can_reach(ts_map *memo, const ts_frames *stack, uint64_t goal, bool *answer);

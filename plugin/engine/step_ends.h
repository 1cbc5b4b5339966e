// Follows the code ahead of a warp, to find where a step can end.
#pragma once

#include "tilescope/target.h"

// The addresses at which this thread can first be on another line, or at a barrier. The one that
// straight-line code reaches comes first. Empty when it can only exit.
ts_error ts_find_step_ends(const ts_tile *tile, uint32_t thread, ts_step_kind step_kind,
                           ts_addresses *ends);

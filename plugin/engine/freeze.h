// Freezing and thawing. A warp moves as one, so these act on whole warps.
#pragma once

#include "engine/selection.h"

// With `others`, it acts on all that the selector does not choose.
ts_error ts_set_frozen(ts_selector selector, bool frozen, bool others);
// Fails when any live warp of the tile is frozen.
ts_error ts_require_thawed(const ts_tile *tile);

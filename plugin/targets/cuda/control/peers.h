// The other tiles of a tile's cluster.
#pragma once

#include "tilescope/target.h"

// Reads those that are resident afresh, in order.
ts_error cuda_find_peers(const ts_tile *tile, ts_tiles *peers);
// Reads a tile again from its SM. Leaves NULL once it has exited.
ts_error cuda_reread_tile(struct ts_arena *arena, const ts_tile *tile, const ts_tile **now);

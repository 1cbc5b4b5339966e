// Empties the rings to which gates write. A trace's records become its lines at once, and a catch's
// wait until their threads are seen at the trap.
#pragma once

#include "tilescope/gates.h"

// Whether this warp stands at a catch's trap that nobody has been told of.
ts_error cuda_is_caught(const ts_tile *tile, uint32_t warp, bool *answer);
// The addresses at which such warps of this device stand. It reads the snapshot.
ts_error cuda_find_catch_stops(uint32_t device, ts_addresses *addresses);
// The target's operation.
ts_error cuda_caught(ts_caught_threads *threads);

// Who waits at which barrier. The driver does not say, so it is worked out from the code.
#pragma once

#include "base/memory.h"
#include "tilescope/target.h"

ts_error cuda_waits(ts_arena *arena, const ts_tile *tile, ts_waits *waits);

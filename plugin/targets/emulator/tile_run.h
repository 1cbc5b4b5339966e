// Has the runtime move one tile.
#pragma once

#include "tilescope/target.h"

ts_error emu_run_tile(ts_tile_run *tile_run);

// Has the runtime move one tile.
#pragma once

#include "tilescope/target.h"

ts_error emu_travel(ts_journey *journey);

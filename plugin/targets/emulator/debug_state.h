// Tells the runtime of breakpoints and frozen tiles, whenever it asks.
#pragma once

#include "targets/emulator/snapshot.h"

ts_error emu_write_debug_state(void);
ts_error emu_hits(ts_hits *hits, bool *are_new);

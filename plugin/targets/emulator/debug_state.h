// Tells the runtime of breakpoints and frozen tiles, whenever it asks.
#pragma once

#include "targets/emulator/snapshot.h"

void emu_set_pursuer(const ts_pursuer *pursuer);
ts_error emu_hold(const ts_freezer *freezer);
ts_error emu_brief(void);
ts_error emu_hits(ts_hits *hits, bool *are_new);

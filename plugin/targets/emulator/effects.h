// What the instructions of emulated device code read and write.
#pragma once

#include "tilescope/effects.h"
#include "tilescope/error.h"

// Of the device function at this address.
ts_error emu_effects(uint64_t pc, ts_effects *effects);

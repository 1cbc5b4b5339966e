// What GPU instructions read and write.
#pragma once

#include "tilescope/effects.h"
#include "tilescope/error.h"

// Of the function at this address.
ts_error cuda_effects(uint64_t pc, ts_effects *effects);

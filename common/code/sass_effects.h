// What GPU instructions read and write.
#pragma once

#include "code/cubin.h"
#include "tilescope/effects.h"

ts_error cuda_effects_of(const cuda_function *function, ts_effects *effects);

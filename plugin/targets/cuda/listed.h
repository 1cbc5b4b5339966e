// The target of last resort: tiles as cuda-gdb's `info cuda` commands list them.
#pragma once

#include "tilescope/target.h"

// Fills in the operations that views need.
void cuda_open_listed(ts_target_ops *target);

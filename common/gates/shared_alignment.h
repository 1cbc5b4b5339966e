// The driver compiles gated code for linking, and ptxas then does not know where shared arrays will
// lie. Unless their alignment is declared, it loads their elements one by one.
#pragma once

#include "gates/emit.h"

// Raises that of the current function's own arrays, if no padding is needed for it.
void ts_align_shared_arrays(ts_gating *gating);

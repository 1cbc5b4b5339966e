// Which kernels can reach which functions.
#pragma once

#include "gates/gates.h"

// Fills in `functions`, with one item for each of the module's, declarations included. A function
// that calls code outside the module is blind to that code's accesses.
void ts_list_functions(ts_arena *arena, const ts_ptx_module *module, ts_gated_module *gated);

// Runs a compiled expression across a tile, one operation at a time for all of its threads.
#pragma once

#include "base/memory.h"
#include "expr/tree.h"

// Fills values[thread] for those threads. Large values are kept in `arena`. It adds the number of
// threads for which the debugger had to read something to `by_debugger`.
ts_error ts_run(ts_arena *arena, const ts_node *root, const ts_tile *tile, const ts_mask *threads,
                ts_value *values, uint64_t *by_debugger);

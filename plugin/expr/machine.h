// Runs a compiled expression across a tile, one operation at a time for all of its threads.
#pragma once

#include "base/memory.h"
#include "expr/tree.h"

// Fills values[thread] for those threads. Large values are kept in `arena`.
void ts_run(ts_arena *arena, const ts_node *root, const ts_tile *tile, const ts_mask *threads,
            ts_value *values);

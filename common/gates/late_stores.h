// ptxas begins a block's global loads early, ahead of its stores, so that they wait together. It
// moves nothing across a gate's branch, and each load would wait alone. So in optimised code a
// gated store first moves down past those loads, as ptxas would have moved it.
#pragma once

#include "gates/emit.h"

// By statement of the current function: the load after which a store is to go, or 0.
size_t *ts_find_late_stores(const ts_gating *gating);
// Moves the store and its gate, which it closes. The stores of one load must come in order.
void ts_close_late_store(ts_gate *gate, size_t load);

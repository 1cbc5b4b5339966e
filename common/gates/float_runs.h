// Places the gates of floating-point operations.
#pragma once

#include "gates/float_copies.h"
#include "gates/float_tests.h"

// By statement of optimised code: the last `selp` that decides whether its result is discarded, or
// 0 if it always counts. It is in ts_scratch.
const size_t *ts_find_discards(const ts_float_function *function);
// The operations are those of the current function, in order, with their parts ready to be read.
void ts_gate_float_runs(ts_float_gating *floats, ts_float_operations operations,
                        const size_t *discards);

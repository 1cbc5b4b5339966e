// The warps that have stopped at breakpoints. cuda-gdb announces one of them, however many there
// are.
#pragma once

#include "targets/cuda/control/state.h"

ts_error cuda_hits(ts_hits *hits, bool *are_new);
// The present ones have been dealt with in another way.
void cuda_dismiss_hits(cuda_control *control);

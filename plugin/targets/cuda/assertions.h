// Finds the assert that a warp has failed.
#pragma once

#include "tilescope/target.h"

// If some of the warp's threads are reporting one, this gives the fault its words, its address in
// the code and those threads. `is_certain` says that the GPU has called the fault an assert.
ts_error cuda_find_assertion(ts_fault *fault, bool is_certain);

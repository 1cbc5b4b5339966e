// What the debugger knows of the program that it has loaded.
#pragma once

#include "doctor/gpu.h"
#include "tilescope/host.h"

// The executable first, then its libraries and the loaded cubins. Empty when there is no program.
ts_error ts_debuggee_files(ts_strings *files);
// Empty until the program has started CUDA. Only names and architectures are known.
ts_error ts_debuggee_gpus(ts_gpus *gpus);
// What `run` would give the program. It ends with NULL.
ts_error ts_debuggee_environment(const char *const **environment);

// What happens when cuda-gdb resumes a device, and when the device has stopped.
#pragma once

#include "targets/cuda/control/state.h"

// True when the device must stay suspended, because cuda-gdb has been or will be told of a stop.
bool cuda_prepare_resumption(cuda_control *control, uint32_t device);
// Whether every stopped warp has stopped at a gate, or at a trap at a kernel's entry.
bool cuda_only_gates_stopped(cuda_control *control);
// The program is about to run on without the debugger.
void cuda_release_gates(cuda_control *control);

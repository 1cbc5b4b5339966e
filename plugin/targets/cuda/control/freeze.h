// Keeps frozen warps still when cuda-gdb resumes the device.
#pragma once

#include "targets/cuda/control/state.h"

// False when the device has nothing frozen, and should really be resumed.
bool cuda_resume_around_frozen(cuda_control *control, uint32_t device);
// Ends such a resumption: cuda-gdb is told of a hit or a fault, or else is interrupted.
void cuda_hand_back_frozen(cuda_control *control, uint32_t device, ts_outcome outcome);

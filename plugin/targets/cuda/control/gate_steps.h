// Makes a gate a part of the instruction after it when cuda-gdb steps, so that no step ends inside.
#pragma once

#include "targets/cuda/control/state.h"

// These also keep frozen warps still.
cuda_result cuda_step_over_gates(cuda_control *control, ts_slot at, uint32_t steps, uint32_t flags,
                                 uint64_t *stepped);
cuda_result cuda_until_over_gates(cuda_control *control, uint32_t device, uint32_t sm,
                                  uint64_t warps, uint64_t pc);

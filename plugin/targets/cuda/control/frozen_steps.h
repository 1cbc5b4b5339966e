// Keeps frozen warps still when cuda-gdb steps: the driver would run a whole tile to get one warp
// over a barrier.
#pragma once

#include "targets/cuda/control/state.h"

cuda_result cuda_step_around_frozen(cuda_control *control, ts_slot at, uint32_t flags,
                                    uint64_t *stepped);
cuda_result cuda_until_around_frozen(cuda_control *control, uint32_t device, uint32_t sm,
                                     uint64_t warps, uint64_t pc);

// Before `continue`, cuda-gdb steps the focused warp off its breakpoint. A frozen one stays, and
// would seem to hit it again, so that breakpoint is muted for the step. This restores it. The
// debugger has by then decided what to insert, so `refusal.unmuted` must be planted.
ts_error cuda_restore_muted(cuda_control *control);
// The debugger has announced a stop.
ts_error cuda_end_frozen_steps(cuda_control *control);

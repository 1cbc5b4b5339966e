// Lets the device run at full speed around frozen warps that stand at line gates.
#pragma once

#include "targets/cuda/control/state.h"
#include "targets/cuda/gates/arming.h"

typedef enum {
    CUDA_NOTHING_FROZEN,
    CUDA_PARKS,
    CUDA_CANNOT_PARK,
    CUDA_ONLY_FROZEN_LEFT,
} cuda_parking_plan;

// Marks the warps that are to park, for the next arming. It reads the snapshot.
ts_error cuda_plan_parking(cuda_control *control, uint32_t device, const cuda_arming *arming,
                           cuda_parking_plan *plan);
// Before anyone looks at the stopped device: puts the parked warps back where they stood.
ts_error cuda_end_parking(cuda_control *control);

// With a driver of revision 176 or later, cuda-gdb names its breakpoints by handle. Tilescope takes
// breakpoints out and puts them back by address, so it hands out the handles itself, and sets the
// breakpoints by address as cuda-gdb does for an older driver.
#pragma once

#include "targets/cuda/control/state.h"

// For a breakpoint that is not yet enabled.
uint64_t cuda_new_handle(cuda_control *control, uint32_t device, uint64_t address);
// NULL when the handle is the driver's own, as every one is when `control` is NULL.
cuda_handled_breakpoint *cuda_breakpoint_of(const cuda_control *control, uint64_t handle);
// That of the breakpoint at which a warp stands, or CUDA_HANDLE_BY_ADDRESS.
uint64_t cuda_handle_under(const cuda_control *control, CUDA_WARP);
// Such a driver can stop at launches by itself, with no breakpoint that Tilescope has seen set.
bool cuda_breaks_on_launch(const cuda_control *control);

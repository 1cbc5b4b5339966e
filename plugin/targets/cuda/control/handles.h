// With a driver of revision 176 or later, cuda-gdb names its breakpoints by handle. Tilescope takes
// breakpoints out and puts them back by address, so it hands out the handles itself, and sets the
// breakpoints by address as cuda-gdb does for an older driver.
#pragma once

#include "targets/cuda/driver/api.h"

// Adds the wrappers for handles, which call this table's set_breakpoint and unset_breakpoint.
void cuda_wrap_handles(cuda_api *wrappers);
// Such a driver stops at launches by itself, with no breakpoint that Tilescope has seen set.
bool cuda_breaks_on_launch(void);
void cuda_forget_handles(void);

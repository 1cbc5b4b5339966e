// The one place that knows cuda-gdb's insides.
#pragma once

#include "targets/cuda/api.h"
#include "tilescope/error.h"

// The real functions of the live GPU or the core dump, after cuda_link. They bypass any wrappers.
extern cuda_api cuda;

// Fails, having touched nothing, when the debugger is not laid out as expected.
ts_error cuda_link(void);
// Before 13.1, `info address` crashes on a name such as %rd36 while its list of the PTX
// registers that it has read in this run is empty. This puts one in.
void cuda_mend_info_address(void);
// Sends cuda-gdb's own calls through those wrappers that are not NULL, until the next run.
void cuda_wrap(const cuda_api *wrappers);

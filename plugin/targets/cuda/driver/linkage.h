// The one place that knows cuda-gdb's insides.
#pragma once

#include "targets/cuda/driver/api.h"
#include "tilescope/error.h"

// The real functions of the live GPU or the core dump, after cuda_link. They bypass any wrappers.
extern cuda_api cuda;

// Fails, having touched nothing, when the debugger is not laid out as expected.
ts_error cuda_link(void);
// For a program that is no debugger, and answers these calls itself.
void cuda_use_driver(const cuda_api *driver);
// Sends cuda-gdb's own calls through those wrappers that are not NULL, until the next run.
void cuda_wrap(const cuda_api *wrappers);
// Wraps only what readings.h needs to see, unless the wrappers of run control do so already.
void cuda_follow_readings(void);

// For a call that puts something back, when nobody could be told of a failure: it gets two tries.
#define CUDA_INSIST(call) ((call) ? (call) : CUDA_OK)

// Stands between cuda-gdb and the driver for the calls that move warps.
#pragma once

#include "targets/cuda/driver/api.h"

// Harmless while nothing is frozen and no tile is travelling. Lasts until the next run.
void cuda_install_wrappers(bool device_is_running);
// Tells cuda-gdb, as the driver would, that the device has stopped at a breakpoint or a fault.
void cuda_report_stop(uint32_t device, bool faulted);
void cuda_reset_wrappers(void);
// Takes the driver's news of a stop that Tilescope caused, so that cuda-gdb never sees it.
void cuda_discard_stop_event(double seconds_to_wait);

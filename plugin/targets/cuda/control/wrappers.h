// Stands between cuda-gdb and the driver for the calls that move warps.
#pragma once

#include "targets/cuda/control/state.h"

// Harmless while nothing is frozen, filtered or run. Lasts until the process ends.
void cuda_install_wrappers(cuda_control *control, bool device_is_running);

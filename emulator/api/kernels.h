// What a kernel needs of the device, and what the program has allowed it.
#pragma once

#include "emulator/api/launches.h"
#include "emulator/loading/modules.h"

// Gives the launch its kernel's own cluster if it has none, and checks that the device can run it.
cudaError_t tsrt_check_launch(struct tsrt_launch *launch, const tsrt_kernel *kernel);
// The launch that a configuration describes, still without its kernel.
cudaError_t tsrt_read_configuration(struct tsrt_launch *launch, const cudaLaunchConfig_t *how);

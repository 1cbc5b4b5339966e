// Numbers each kernel's launches, so that the debugger is asked only about those that it wants.
#include "emulator/device/device.h"

#include <stdlib.h>

static ts_emulator *const device = &tilescope_emulator;

uint64_t tsrt_count_launch(const struct tsrt_launch *launch) {
    for (uint32_t index = 0; index < device->kernel_count; index++)
        if (device->kernels[index].kernel == (uint64_t)launch->kernel)
            return device->kernels[index].count++;
    device->kernels =
        realloc(device->kernels, (device->kernel_count + 1) * sizeof *device->kernels);
    if (!device->kernels)
        tsrt_die("Out of memory.");
    device->kernels[device->kernel_count++] = (ts_kernel_launches){(uint64_t)launch->kernel, 1};
    return 0;
}

bool tsrt_needs_window(const ts_emulated_launch *launch) {
    uint64_t ordinal = launch->ordinal;
    if (!device->launch_range_count || ordinal == UINT64_MAX)
        return device->windows_matter;
    for (uint32_t index = 0; index < device->launch_range_count; index++) {
        ts_launch_range range = device->launch_ranges[index];
        if (ordinal >= range.first && ordinal <= range.last &&
            (ordinal - range.first) % range.step == 0)
            return device->windows_matter;
    }
    return false;
}

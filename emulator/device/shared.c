// The shared window and the built-in variables each have one address, so that a debugger can print
// them. They hold the values of whoever has the CPU.
#include "emulator/device/device.h"

#include <string.h>

static void exchange(const ts_resident *tile, bool is_leaving) {
    for (uint32_t index = 0; tile && index < tile->launch->shared_count; index++) {
        const ts_shared_variable *variable = &tile->launch->shared[index];
        uint8_t *copy = tile->shared + variable->offset;
        memcpy(is_leaving ? copy : variable->address, is_leaving ? variable->address : copy,
               variable->size);
    }
}

void tsrt_install(const ts_fiber *fiber) {
    ts_emulator *device = &tilescope_emulator;
    ts_resident *tile = fiber->tile;
    *device->builtins[0] = fiber->index;
    if (device->shared_owner == tile)
        return;
    exchange(device->shared_owner, true);
    exchange(tile, false);
    device->shared_owner = tile;
    *device->builtins[1] = ts_coordinates(tile->index, tile->launch->grid);
    *device->builtins[2] = tile->launch->block;
    *device->builtins[3] = tile->launch->grid;
}

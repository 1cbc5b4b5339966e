// Shared variables and the built-in ones are ordinary globals, so that a debugger can print them.
// They hold the values of whoever has the CPU.
#include "emulator/device/device.h"

#include <string.h>

enum { LAUNCH_OUT_OF_RESOURCES = 701 };

#define LEAVES_VECTORS_ALONE __attribute__((target("general-regs-only")))

LEAVES_VECTORS_ALONE uint32_t tsrt_use_shared(ts_emulated_launch *launch,
                                              const volatile void *address, size_t size) {
    uint32_t end = 0;
    for (uint32_t index = 0; index < launch->shared_count; index++) {
        if (launch->shared[index].address == address)
            return launch->shared[index].offset;
        end = (launch->shared[index].offset + launch->shared[index].size + 15) & ~15U;
    }
    if (launch->shared_count == TS_MAX_SHARED_VARIABLES || size > TSRT_SHARED_SIZE - end) {
        tsrt_fault(LAUNCH_OUT_OF_RESOURCES, "more than 128 shared variables, or 512 KB of them",
                   NULL, 0);
        return 0;
    }
    launch->shared[launch->shared_count++] = (ts_shared_variable){(uint8_t *)address, size, end};
    return end;
}

// Device functions call this on entry, where any register may be in use.
LEAVES_VECTORS_ALONE __attribute__((no_caller_saved_registers, force_align_arg_pointer)) void
__ts_will_use(const struct __ts_variable *variable) {
    uint64_t stack = (uint64_t)__builtin_frame_address(0);
    const ts_fiber *fiber = tilescope_emulator.current;
    if (variable->space == __ts_shared && fiber && stack >= fiber->stack_end &&
        stack < fiber->stack_top)
        tsrt_use_shared(fiber->tile->launch, variable->address, variable->size);
}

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

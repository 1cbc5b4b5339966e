#include "targets/cuda/control/handles.h"

#include "targets/cuda/driver/linkage.h"

// The driver's own handles count up from 1, and its special ones have the highest bit set.
static const uint64_t FIRST_HANDLE = 1ULL << 62;

static uint64_t handle_of(const cuda_control *control, const cuda_handled_breakpoint *breakpoint) {
    return FIRST_HANDLE + (breakpoint - control->by_handle.items);
}

uint64_t cuda_new_handle(cuda_control *control, uint32_t device, uint64_t address) {
    cuda_handled_breakpoint *unused = NULL;
    TS_EACH (each, control->by_handle)
        if (!each->address)
            unused = each;
    if (!unused)
        unused = TS_PUSH(&control->session->process.memory, control->by_handle);
    *unused = (cuda_handled_breakpoint){device, address};
    return handle_of(control, unused);
}

cuda_handled_breakpoint *cuda_breakpoint_of(const cuda_control *control, uint64_t handle) {
    uint64_t index = handle - FIRST_HANDLE;
    if (!control || index >= control->by_handle.count || !control->by_handle.items[index].address)
        return NULL;
    return &control->by_handle.items[index];
}

uint64_t cuda_handle_under(const cuda_control *control, CUDA_WARP) {
    cuda_warp_state state;
    uint64_t handle = CUDA_HANDLE_BY_ADDRESS;
    if (cuda.warp_state(device, sm, warp, &state) || !state.active)
        return handle;
    TS_EACH (each, control->by_handle)
        if (each->is_enabled && each->device == device &&
            each->address == state.lanes[__builtin_ctz(state.active)].pc)
            handle = handle_of(control, each);
    return handle;
}

bool cuda_breaks_on_launch(const cuda_control *control) {
    uint32_t is_enabled = false;
    return control->by_handle.count &&
           !cuda.is_breakpoint_enabled(CUDA_HANDLE_ON_LAUNCH, &is_enabled) && is_enabled;
}

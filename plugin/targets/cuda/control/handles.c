#include "targets/cuda/control/handles.h"

#include "base/entry.h"
#include "base/memory.h"
#include "targets/cuda/driver/linkage.h"

// The driver's own handles count up from 1, and its special ones have the highest bit set.
static const uint64_t FIRST_HANDLE = 1ULL << 62;

typedef struct {
    uint32_t device;
    uint64_t address; // 0 once it is removed.
    bool is_enabled;
} breakpoint;

static struct {
    ts_arena memory;
    TS_LIST(breakpoint) by_handle;
} issued;
static cuda_api by_address;

// NULL for a handle of the driver's, which was given out before the wrappers were in place.
static breakpoint *breakpoint_of(uint64_t handle) {
    uint64_t index = handle - FIRST_HANDLE;
    bool is_issued = index < issued.by_handle.count && issued.by_handle.items[index].address;
    return is_issued ? &issued.by_handle.items[index] : NULL;
}

static cuda_result set_enabled(breakpoint *chosen, bool is_enabled) {
    if (chosen->is_enabled == is_enabled)
        return CUDA_OK;
    cuda_result result = is_enabled ? by_address.set_breakpoint(chosen->device, chosen->address)
                                    : by_address.unset_breakpoint(chosen->device, chosen->address);
    if (!result)
        chosen->is_enabled = is_enabled;
    return result;
}

static void find_room(void *place) {
    breakpoint *unused = NULL;
    TS_EACH (each, issued.by_handle)
        if (!each->address)
            unused = each;
    *(breakpoint **)place = unused ?: TS_PUSH(&issued.memory, issued.by_handle);
}

static cuda_result insert_breakpoint(uint32_t device, uint64_t address, uint64_t *handle) {
    breakpoint *added;
    if (!ts_enter(find_room, (void *)&added))
        return cuda.insert_breakpoint(device, address, handle);
    *added = (breakpoint){device, address};
    cuda_result result = set_enabled(added, true);
    if (result)
        added->address = 0;
    else
        *handle = FIRST_HANDLE + (added - issued.by_handle.items);
    return result;
}

static cuda_result remove_breakpoint(uint64_t handle) {
    breakpoint *ours = breakpoint_of(handle);
    if (!ours)
        return cuda.remove_breakpoint(handle);
    cuda_result result = set_enabled(ours, false);
    ours->address = 0;
    return result;
}

static cuda_result enable_breakpoint(uint64_t handle) {
    breakpoint *ours = breakpoint_of(handle);
    return ours ? set_enabled(ours, true) : cuda.enable_breakpoint(handle);
}

static cuda_result disable_breakpoint(uint64_t handle) {
    breakpoint *ours = breakpoint_of(handle);
    return ours ? set_enabled(ours, false) : cuda.disable_breakpoint(handle);
}

static cuda_result is_breakpoint_enabled(uint64_t handle, uint32_t *is_enabled) {
    const breakpoint *ours = breakpoint_of(handle);
    if (!ours)
        return cuda.is_breakpoint_enabled(handle, is_enabled);
    *is_enabled = ours->is_enabled;
    return CUDA_OK;
}

static cuda_result warp_hit_breakpoint(CUDA_WARP, uint64_t *handle) {
    cuda_result result = cuda.warp_hit_breakpoint(device, sm, warp, handle);
    cuda_warp_state state;
    if (result || *handle != CUDA_HANDLE_BY_ADDRESS || cuda.warp_state(device, sm, warp, &state) ||
        !state.active)
        return result;
    TS_EACH (each, issued.by_handle)
        if (each->is_enabled && each->device == device &&
            each->address == state.lanes[__builtin_ctz(state.active)].pc)
            *handle = FIRST_HANDLE + (each - issued.by_handle.items);
    return CUDA_OK;
}

void cuda_wrap_handles(cuda_api *wrappers) {
    by_address = *wrappers;
    wrappers->insert_breakpoint = insert_breakpoint;
    wrappers->remove_breakpoint = remove_breakpoint;
    wrappers->enable_breakpoint = enable_breakpoint;
    wrappers->disable_breakpoint = disable_breakpoint;
    wrappers->is_breakpoint_enabled = is_breakpoint_enabled;
    wrappers->warp_hit_breakpoint = warp_hit_breakpoint;
}

bool cuda_breaks_on_launch(void) {
    uint32_t is_enabled = false;
    return issued.by_handle.count &&
           !cuda.is_breakpoint_enabled(CUDA_HANDLE_ON_LAUNCH, &is_enabled) && is_enabled;
}

void cuda_forget_handles(void) {
    ts_arena_clear(&issued.memory);
    issued = (__typeof__(issued)){0};
}

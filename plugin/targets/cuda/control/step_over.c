#include "targets/cuda/control/step_over.h"

#include "targets/cuda/driver/linkage.h"

#include <string.h>

void cuda_note_users_focus(cuda_control *control) {
    cuda_warp_state warp;
    bool is_on_gpu = false;
    ts_slot *slot = &control->focus.slot;
    control->focus.is_known = control->is_tied && !ts_host->focused(slot, &is_on_gpu) &&
                              is_on_gpu && !cuda.warp_state(CUDA_WARP_OF(*slot), &warp);
    if (!control->focus.is_known)
        return;
    control->focus.grid = warp.grid_id;
    control->focus.block = warp.block;
}

bool cuda_step_returns_to_breakpoint(const cuda_control *control, ts_slot at) {
    ts_slot users = control->focus.slot;
    cuda_warp_state theirs, own;
    if (!control->focus.is_known ||
        (users.device == at.device && users.sm == at.sm && users.warp == at.warp) ||
        cuda.warp_state(CUDA_WARP_OF(users), &theirs) || !(theirs.valid >> users.lane & 1) ||
        theirs.grid_id != control->focus.grid ||
        memcmp(&theirs.block, &control->focus.block, sizeof theirs.block) != 0)
        return false;
    uint64_t pc = theirs.lanes[users.lane].pc;
    // The breakpoint that is being stepped over is out for now.
    return cuda_is_inserted(&control->inserted, users.device, pc) ||
           (!cuda.warp_state(CUDA_WARP_OF(at), &own) && own.active &&
            own.lanes[__builtin_ctz(own.active)].pc == pc);
}

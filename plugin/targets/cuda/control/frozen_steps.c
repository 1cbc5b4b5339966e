#include "targets/cuda/control/frozen_steps.h"

#include "targets/cuda/control/events.h"
#include "targets/cuda/control/frozen_warps.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/sass.h"
#include "targets/cuda/snapshot.h"

// After a failure the breakpoints count as muted still, so the next stop tries again.
static ts_error unmute(cuda_control *control) {
    bool had_any;
    if (control->refusal.muted)
        TS_TRY(ts_host->mute_breakpoints(0, &had_any));
    control->refusal.muted = 0;
    return NULL;
}

ts_error cuda_restore_muted(cuda_control *control) {
    control->refusal.unmuted = control->refusal.muted;
    if (control->refusal.happened)
        cuda_explain_next_stop(control, "");
    return cuda_end_frozen_steps(control);
}

ts_error cuda_end_frozen_steps(cuda_control *control) {
    control->refusal.happened = false;
    return unmute(control);
}

// The first refusal may be the step off a breakpoint. A second is `next`, which would never end.
static void refuse(cuda_control *control, const char *explanation, uint64_t pc) {
    cuda_explain_next_stop(control, explanation);
    bool is_muted = false;
    if (control->refusal.happened || (pc && ts_host->mute_breakpoints(pc, &is_muted)))
        cuda_interrupt_program(&control->program);
    else if (is_muted)
        control->refusal.muted = pc;
    control->refusal.happened = true;
}

static uint64_t warps_that_are(const cuda_control *control, const ts_tile *tile, bool frozen) {
    uint64_t slots = 0;
    CUDA_EACH_WARP (warp, tile)
        if (cuda_warp_is_frozen(control, tile, warp) == frozen)
            slots |= 1ULL << tile->warps[warp]->slot;
    return slots;
}

// Runs this warp alone to the next instruction, whichever that is. It waits if the barrier is shut.
static ts_error step_alone(cuda_control *control, const ts_tile *tile, uint32_t warp,
                           cuda_traps *traps) {
    uint64_t pc = cuda_warp_pc(tile, warp);
    ts_slot at = {traps->device, tile->sm, tile->warps[warp]->slot, 0};
    cuda_instruction instruction = cuda_instruction_at(pc);
    if (instruction.kind != CUDA_INDIRECT) {
        TS_TRY(cuda_plant(traps, instruction.target, CUDA_HALT));
        // Whatever the driver answers, the warp's place tells whether it has moved.
        (void)cuda.resume_until(at.device, at.sm, 1ULL << at.warp, pc + CUDA_INSTRUCTION_SIZE);
    }
    const ts_tile *after;
    TS_TRY(cuda_find_warp(at, &after, &warp));
    if (after && cuda_warp_pc(after, warp) == pc)
        refuse(control,
               "This warp waits at a barrier that needs frozen warps, or warps that have not got "
               "there. Use `tile thaw`, or `continue`.",
               pc);
    return NULL;
}

static ts_error step(cuda_control *control, ts_slot at, uint32_t flags, uint64_t *stepped,
                     cuda_result *result) {
    uint32_t warp = 0;
    const ts_tile *tile;
    TS_TRY(cuda_find_warp(at, &tile, &warp));
    if (!tile) {
        refuse(control, "The warp could not be read, so it was not stepped.", 0);
        return NULL;
    }
    uint64_t pc = cuda_warp_pc(tile, warp);
    if (cuda_warp_is_frozen(control, tile, warp)) {
        refuse(control, "The focused warp is frozen, so it did not move. Use `tile thaw` first.",
               pc);
        return NULL;
    }
    // Code that could not be looked up would pass for code with no barriers.
    const cuda_function *function;
    TS_TRY(cuda_find_function(pc, &function));
    cuda_traps traps = cuda_no_traps(control, at.device);
    TS_ON_EXIT(cuda_lift_all, &traps);
    TS_TRY(cuda_guard_queue(control, &traps, tile));
    bool shares_barriers = warps_that_are(control, tile, true) || tile->launch->cluster_tiles > 1;
    if (shares_barriers &&
        (cuda_barrier_behind(pc) || cuda_barrier_behind(pc + CUDA_INSTRUCTION_SIZE)))
        return step_alone(control, tile, warp, &traps);
    // One step at a time, so that each is checked.
    *result = cuda.step_warp(CUDA_LANE_OF(at), 1, flags, stepped);
    return NULL;
}

cuda_result cuda_step_around_frozen(cuda_control *control, ts_slot at, uint32_t flags,
                                    uint64_t *stepped) {
    cuda_result result = CUDA_OK;
    ts_error error = step(control, at, flags, stepped, &result);
    if (error)
        cuda_explain_next_stop(control, error->message);
    if (error || cuda_interrupted(&control->program))
        cuda_interrupt_program(&control->program);
    return result;
}

// After a refusal cuda-gdb steps instead, and those steps stop at a barrier that stays shut.
cuda_result cuda_until_around_frozen(cuda_control *control, uint32_t device, uint32_t sm,
                                     uint64_t warps, uint64_t pc) {
    ts_tiles tiles;
    if (cuda_read_sm(ts_scratch, device, sm, &tiles))
        return CUDA_RESUME_NOT_POSSIBLE;
    cuda_traps traps = cuda_no_traps(control, device);
    TS_ON_EXIT(cuda_lift_all, &traps);
    TS_EACH (tile, tiles) {
        uint64_t frozen = warps_that_are(control, *tile, true);
        uint64_t rest = warps_that_are(control, *tile, false);
        if ((frozen && warps & (frozen | rest)) || cuda_guard_queue(control, &traps, *tile))
            return CUDA_RESUME_NOT_POSSIBLE;
    }
    return cuda.resume_until(device, sm, warps, pc);
}

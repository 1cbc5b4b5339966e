#include "targets/cuda/control/frozen_steps.h"

#include "targets/cuda/control/drive.h"
#include "targets/cuda/control/freeze.h"
#include "targets/cuda/control/signals.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"
#include "tilescope/session.h"

static struct {
    bool happened; // A step was refused, and the program has not been resumed since.
    uint64_t muted;
} refusal;

static bool unmute(void) {
    bool was_muted = refusal.muted;
    if (was_muted)
        TS_UNCHECKED(bool, ts_host->mute_breakpoints, 0);
    refusal.muted = 0;
    return was_muted;
}

ts_error cuda_plant_muted(cuda_traps *traps) {
    uint64_t address = refusal.muted;
    if (refusal.happened)
        cuda_take_explanation();
    refusal.happened = false;
    return unmute() ? cuda_plant(traps, address, CUDA_USER) : NULL;
}

void cuda_end_frozen_steps(void) {
    unmute();
    refusal.happened = false;
}

// The first refusal may be the step off a breakpoint. A second is `next`, which would never end.
static cuda_result refuse(const char *explanation, uint64_t pc) {
    cuda_explain_next_stop(explanation);
    if (refusal.happened)
        cuda_interrupt_program();
    else if (pc && TS_UNCHECKED(bool, ts_host->mute_breakpoints, pc))
        refusal.muted = pc;
    refusal.happened = true;
    return CUDA_OK;
}

static uint64_t warps_that_are(const ts_tile *tile, bool frozen) {
    uint64_t slots = 0;
    CUDA_EACH_WARP (warp, tile)
        if (cuda_warp_is_frozen(tile, warp) == frozen)
            slots |= 1ULL << tile->warps[warp]->slot;
    return slots;
}

static const ts_tile *find_warp(ts_slot at, uint32_t *warp) {
    ts_tiles tiles;
    if (cuda_read_sm(ts_scratch, at.device, at.sm, &tiles))
        return NULL;
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (position, *tile)
            if ((*tile)->warps[position]->slot == at.warp) {
                *warp = position;
                return *tile;
            }
    return NULL;
}

// Runs this warp alone to the next instruction, whichever that is. It waits if the barrier is shut.
static cuda_result step_alone(const ts_tile *tile, uint32_t warp, cuda_traps *traps) {
    uint64_t pc = cuda_warp_pc(tile, warp);
    ts_slot at = {traps->device, tile->sm, tile->warps[warp]->slot, 0};
    cuda_instruction instruction = cuda_instruction_at(pc);
    if (instruction.kind != CUDA_INDIRECT && !cuda_plant(traps, instruction.target, CUDA_HALT))
        cuda.resume_until(at.device, at.sm, 1ULL << at.warp, pc + CUDA_INSTRUCTION_SIZE);
    const ts_tile *after = find_warp(at, &warp);
    if (!after || cuda_warp_pc(after, warp) != pc)
        return CUDA_OK;
    return refuse(
        "This warp waits at a barrier that needs frozen warps, or warps that have not got "
        "there. Use `tile thaw`, or `continue`.",
        pc);
}

cuda_result cuda_step_around_frozen(ts_slot at, uint32_t flags, uint64_t *stepped) {
    uint32_t warp;
    const ts_tile *tile = find_warp(at, &warp);
    if (!tile)
        return refuse("The warp could not be read, so it was not stepped.", 0);
    uint64_t pc = cuda_warp_pc(tile, warp);
    if (cuda_warp_is_frozen(tile, warp))
        return refuse("The focused warp is frozen, so it did not move. Use `tile thaw` first.", pc);
    cuda_traps traps = {.device = at.device};
    cuda_result result;
    bool shares_barriers = warps_that_are(tile, true) || tile->launch->cluster_tiles > 1;
    if (cuda_guard_queue(&traps, tile))
        result = refuse("Frozen tiles could begin unseen, so the warp was not stepped.", pc);
    else if (shares_barriers &&
             (cuda_barrier_behind(pc) || cuda_barrier_behind(pc + CUDA_INSTRUCTION_SIZE)))
        result = step_alone(tile, warp, &traps);
    else // One step at a time, so that each is checked.
        result = cuda.step_warp(CUDA_LANE_OF(at), 1, flags, stepped);
    cuda_lift_all(&traps);
    if (cuda_interrupted())
        cuda_interrupt_program();
    return result;
}

cuda_result cuda_until_around_frozen(uint32_t device, uint32_t sm, uint64_t warps, uint64_t pc) {
    ts_tiles tiles;
    cuda_traps traps = {.device = device};
    bool is_safe = !cuda_read_sm(ts_scratch, device, sm, &tiles);
    TS_EACH (tile, tiles) {
        uint64_t frozen = warps_that_are(*tile, true), rest = warps_that_are(*tile, false);
        // cuda-gdb then steps instead, and those steps stop at a barrier that stays shut.
        if (frozen && warps & (frozen | rest))
            is_safe = false;
        is_safe = is_safe && !cuda_guard_queue(&traps, *tile);
    }
    cuda_result result =
        is_safe ? cuda.resume_until(device, sm, warps, pc) : CUDA_RESUME_NOT_POSSIBLE;
    cuda_lift_all(&traps);
    return result;
}

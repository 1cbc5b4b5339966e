#include "targets/cuda/control/guards.h"

#include "targets/cuda/snapshot.h"

// Code that could not be looked up would pass for code with no loops.
static ts_error survey_code(cuda_guards *guards, uint64_t pc) {
    const cuda_function *function;
    TS_TRY(cuda_find_function(pc, &function));
    cuda_survey_code(&guards->survey, pc);
    if (guards->follows_pipelines)
        cuda_find_checkpoints(&guards->checkpoints, &guards->survey, pc);
    return NULL;
}

ts_error cuda_survey_tile(cuda_guards *guards, const ts_tile *tile) {
    TS_TRY(survey_code(guards, tile->launch->entry));
    CUDA_EACH_WARP (warp, tile)
        TS_TRY(survey_code(guards, cuda_warp_pc(tile, warp)));
    guards->uses_checkpoints |= guards->checkpoints.has_mbarriers ||
                                (guards->follows_clusters && tile->launch->cluster_tiles > 1);
    return NULL;
}

const cuda_checkpoint *cuda_checkpoint_in_use(const cuda_guards *guards, uint64_t address) {
    const cuda_checkpoint *found =
        guards->uses_checkpoints ? cuda_checkpoint_at(&guards->checkpoints, address) : NULL;
    // Without mbarriers, stops are too few to be worth holding warps at barriers.
    bool is_barrier = found && found->kind == CUDA_TILE_BARRIER;
    return is_barrier && !guards->checkpoints.has_mbarriers ? NULL : found;
}

cuda_trap_kind cuda_guard_at(const cuda_guards *guards, uint64_t address) {
    const cuda_checkpoint *checkpoint = cuda_checkpoint_in_use(guards, address);
    if (checkpoint)
        return checkpoint->kind == CUDA_TILE_BARRIER ? CUDA_HOLD : CUDA_POLL_GUARD;
    TS_EACH (loop, guards->survey.loops)
        if (loop->back_edge == address)
            return loop->polls ? CUDA_POLL_GUARD : CUDA_TRIAL_GUARD;
    return CUDA_LIFTED;
}

static ts_error plant(const cuda_guards *guards, cuda_traps *traps, uint64_t address) {
    cuda_trap_kind kind = cuda_guard_at(guards, address);
    return kind == CUDA_LIFTED ? NULL : cuda_plant_safely(traps, address, kind);
}

ts_error cuda_plant_guards(cuda_guards *guards, cuda_traps *traps) {
    while (guards->loops_planted < guards->survey.loops.count)
        TS_TRY(plant(guards, traps, guards->survey.loops.items[guards->loops_planted++].back_edge));
    while (guards->uses_checkpoints && guards->checkpoints_planted < guards->checkpoints.list.count)
        TS_TRY(plant(guards, traps,
                     guards->checkpoints.list.items[guards->checkpoints_planted++].address));
    return NULL;
}

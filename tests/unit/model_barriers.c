// The model's barriers: those of a tile, mbarriers with their copies, and that of a cluster.
#include "model.h"

// An exit can open a barrier too.
static void open_barrier(model_tile *tile, uint32_t id) {
    uint32_t live = 0, waiting = 0, needed = 0;
    for (const model_warp *warp = tile->warps; warp < tile->warps + model.tile_warps; warp++) {
        live += !warp->has_exited;
        if (!warp->has_exited && warp->is_waiting && warp->barrier->target == id) {
            waiting++;
            needed = warp->barrier->count;
        }
    }
    if (!waiting || waiting + tile->arrivals[id] < (needed ?: live))
        return;
    tile->arrivals[id] = 0;
    for (model_warp *warp = tile->warps; warp < tile->warps + model.tile_warps; warp++)
        warp->is_waiting = warp->is_waiting && warp->barrier->target != id;
}

static void end_phase_if_complete(model_mbarrier *mbarrier) {
    if (mbarrier->arrived < mbarrier->expected || mbarrier->copy_runs)
        return;
    mbarrier->arrived = 0;
    mbarrier->phase++;
}

static void arrive(model_mbarrier *mbarrier) {
    mbarrier->arrived++;
    end_phase_if_complete(mbarrier);
}

static model_tile *cluster_of(uint32_t tile) {
    return &model.tiles[tile - tile % model.cluster_tiles];
}

void model_synchronise(uint32_t index, model_warp *warp, const model_instruction *instruction) {
    model_tile *tile = &model.tiles[index];
    uint32_t id = instruction->target, round = warp->rounds - warp->earlier_rounds;
    switch (instruction->operation) {
    case BARRIER:
        warp->is_waiting = true;
        warp->barrier = instruction;
        break;
    case BARRIER_ARRIVE:
        tile->arrivals[id]++;
        break;
    case INIT:
        tile->mbarriers[id].expected = instruction->count;
        break;
    case TRY_WAIT:
        warp->has_passed = tile->mbarriers[id].phase % 2 != (round + instruction->count) % 2;
        break;
    case COPY:
        tile->mbarriers[id].copy_runs = model.copy_runs ? model.copy_runs + 1 : 0;
        arrive(&tile->mbarriers[id]);
        break;
    case ARRIVE:
        arrive(&tile->mbarriers[id]);
        break;
    case ARRIVE_IN_CLUSTER:
        for (uint32_t rank = 0; rank < model.cluster_tiles; rank++)
            arrive(&cluster_of(index)[rank].mbarriers[id]);
        break;
    case CLUSTER_ARRIVE:
        warp->cluster_arrivals++;
        break;
    default:
        break;
    }
    for (id = 0; id < MODEL_BARRIERS; id++)
        open_barrier(tile, id);
}

bool model_waits_for_cluster(uint32_t tile, const model_warp *warp) {
    if (model.program[warp->line].operation != CLUSTER_WAIT)
        return false;
    const model_tile *first = cluster_of(tile);
    for (const model_tile *each = first; each < first + model.cluster_tiles; each++)
        for (const model_warp *other = each->warps; other < each->warps + model.tile_warps; other++)
            if (!other->has_exited && other->cluster_arrivals < warp->cluster_arrivals)
                return true;
    return false;
}

void model_advance_copies(void) {
    for (uint32_t tile = 0; model.copy_runs && tile < model.tile_count; tile++)
        for (uint32_t id = 0; id < MODEL_BARRIERS; id++) {
            model_mbarrier *mbarrier = &model.tiles[tile].mbarriers[id];
            if (mbarrier->copy_runs && !--mbarrier->copy_runs)
                end_phase_if_complete(mbarrier);
        }
}

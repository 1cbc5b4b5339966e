#include "targets/cuda/snapshot.h"

#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/driver/readings.h"
#include "tilescope/session.h"

#include <stdlib.h>

typedef struct {
    uint32_t device, number;
    bool is_read;
    ts_tiles tiles;
} sm_entry;

typedef struct {
    bool is_dump;
    TS_LIST(sm_entry) sms;
    TS_LIST(const ts_launch *) launches;
    ts_tiles all;
} gpu_snapshot;

// Where each tile was last seen. Only a guess, but it spares a search of the whole GPU.
typedef struct {
    uint16_t sm_of[4096];
} sightings;

TS_DEFINE_PART(gpu_snapshot, snapshot, &ts_this_stop()->owner)
TS_DEFINE_PART(sightings, last_seen, &ts_this_session()->process)

static ts_arena *stop_memory(void) {
    return &ts_this_stop()->owner.memory;
}

static uint16_t *last_sm_of(uint64_t tile) {
    return &last_seen()->sm_of[tile % TS_COUNT(last_seen()->sm_of)];
}

ts_error cuda_failure(cuda_result result, const char *action) {
    if (result == CUDA_DEVICE_RUNNING)
        return ts_errorf(
            "The GPU is still running. Stop it with Ctrl-C or a breakpoint in the kernel.");
    return ts_errorf("Cannot %s: the CUDA debugger API answered with error %d.", action, result);
}

ts_error cuda_begin_snapshot(bool is_dump) {
    if (snapshot()->sms.count)
        return NULL;
    snapshot()->is_dump = is_dump;
    uint32_t devices = 0, sms;
    CUDA_TRY(cuda.device_count(&devices), "count the GPUs");
    for (uint32_t device = 0; device < devices; device++) {
        CUDA_TRY(cuda.sm_count(device, &sms), "count the SMs");
        for (uint32_t number = 0; number < sms; number++)
            *TS_PUSH(stop_memory(), snapshot()->sms) = (sm_entry){device, number, false, {0}};
    }
    return NULL;
}

// In a dump, warp_state costs ten times what the few calls here do.
static cuda_result piece_warp_together(ts_slot at, cuda_warp_state *state) {
    uint64_t grid = 0, pc = 0;
    uint32_t valid = 0, active = 0;
    ts_dim3 block = {0}, thread = {0};
    cuda_result result = cuda.valid_lanes(CUDA_WARP_OF(at), &valid);
    state->valid = valid;
    if (result || !valid)
        return result;
    uint32_t first = __builtin_ctz(valid);
    if ((result = cuda.grid_id(CUDA_WARP_OF(at), &grid)) ||
        (result = cuda.block_index(CUDA_WARP_OF(at), &block)) ||
        (result = cuda.active_lanes(CUDA_WARP_OF(at), &active)) ||
        (result = cuda.thread_index(CUDA_WARP_OF(at), first, &thread)))
        return result;
    state->grid_id = grid;
    state->block = block;
    state->active = active &= valid;
    state->lanes[first].thread = thread;
    TS_EACH_BIT (lane, valid) {
        uint32_t leader = active >> lane & 1 ? (uint32_t)__builtin_ctz(active) : lane;
        if (leader == lane && (result = cuda.read_pc(CUDA_WARP_OF(at), lane, &pc)))
            return result;
        state->lanes[lane].pc = leader == lane ? pc : state->lanes[leader].pc;
    }
    return CUDA_OK;
}

ts_error cuda_launch_of(ts_launch_id id, const ts_launch **found) {
    // A launch never changes, so these are kept for as long as the snapshot.
    gpu_snapshot *read = snapshot();
    TS_EACH (known, read->launches)
        if (ts_same_launch((*known)->id, id)) {
            *found = *known;
            return NULL;
        }
    cuda_grid_info info = {0};
    CUDA_TRY(cuda.grid_info(id.device, id.grid, &info), "describe a launch");
    if (!ts_volume(info.grid) || !ts_volume(info.block) || ts_volume(info.block) > TS_TILE_THREADS)
        return ts_errorf(
            "The GPU reports a launch of an impossible size. If this is a dump, it is damaged.");
    ts_launch launch = {id,         info.grid,   info.block, TS_MAX(ts_volume(info.cluster), 1),
                        info.entry, info.cluster};
    *found = ts_copy(stop_memory(), &launch, sizeof launch);
    *TS_PUSH(stop_memory(), read->launches) = *found;
    return NULL;
}

static ts_error add_warp(ts_arena *arena, ts_slot at, const cuda_warp_state *state,
                         ts_tiles *tiles) {
    const ts_launch *launch = NULL;
    TS_TRY(cuda_launch_of((ts_launch_id){at.device, state->grid_id}, &launch));
    uint64_t index = ts_linear(state->block, launch->grid);
    uint64_t position =
        ts_linear(state->lanes[__builtin_ctz(state->valid)].thread, launch->block) / TS_LANES;
    if (position >= TS_TILE_WARPS || index >= ts_volume(launch->grid))
        return ts_errorf(
            "The GPU reports a thread outside its launch. If this is a dump, it is damaged.");
    ts_tile *tile = NULL;
    TS_EACH (known, *tiles)
        if ((*known)->launch == launch && (*known)->index == index)
            tile = (ts_tile *)*known;
    if (!tile) {
        tile = TS_NEW(arena, ts_tile, 1);
        *tile = (ts_tile){.launch = launch, .index = index, .sm = at.sm};
        *TS_PUSH(arena, *tiles) = tile;
        *last_sm_of(index) = at.sm;
    }
    ts_warp *warp = tile->warps[position] = TS_NEW(arena, ts_warp, 1);
    warp->slot = at.warp;
    TS_EACH_BIT (lane, state->valid)
        warp->pc[lane] = state->lanes[lane].pc;
    tile->live.warp[position] = state->valid;
    tile->active.warp[position] = state->active & state->valid;
    return NULL;
}

ts_error cuda_read_sm(ts_arena *arena, uint32_t device, uint32_t sm, ts_tiles *tiles) {
    *tiles = (ts_tiles){0};
    uint64_t warps = 0;
    CUDA_TRY(cuda.valid_warps(device, sm, &warps), "list an SM's warps");
    bool is_dump = snapshot()->is_dump;
    TS_EACH_BIT (warp, warps) {
        ts_slot at = {device, sm, warp, 0};
        cuda_warp_state state;
        if (is_dump)
            CUDA_TRY(piece_warp_together(at, &state), "read a warp");
        else if (!cuda_recall_warp(CUDA_WARP_OF(at), &state))
            CUDA_TRY(cuda.warp_state(CUDA_WARP_OF(at), &state), "read a warp");
        if (state.valid)
            TS_TRY(add_warp(arena, at, &state, tiles));
    }
    return NULL;
}

ts_error cuda_find_warp(ts_slot at, const ts_tile **found, uint32_t *warp) {
    ts_tiles tiles;
    *found = NULL;
    TS_TRY(cuda_read_sm(ts_scratch, at.device, at.sm, &tiles));
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (position, *tile)
            if ((*tile)->warps[position]->slot == at.warp) {
                *found = *tile;
                *warp = position;
            }
    return NULL;
}

ts_error cuda_sm_has_faulted(uint32_t device, uint32_t sm, bool *answer) {
    uint32_t exception = 0;
    uint64_t pc;
    bool has_pc;
    CUDA_TRY(cuda.sm_exception(device, sm, &exception, &pc, &has_pc), "look for a fault");
    *answer = exception;
    return NULL;
}

static ts_error read_once(sm_entry *sm) {
    if (sm->is_read)
        return NULL;
    TS_TRY(cuda_read_sm(stop_memory(), sm->device, sm->number, &sm->tiles));
    sm->is_read = true;
    return NULL;
}

static int by_launch_and_index(const void *first, const void *second) {
    return ts_tile_order(*(const ts_tile *const *)first, *(const ts_tile *const *)second);
}

void cuda_sort_tiles(ts_tiles *tiles) {
    TS_SORT(*tiles, by_launch_and_index);
}

ts_error cuda_tiles(ts_tiles *tiles) {
    if (!snapshot()->all.count) {
        ts_tiles all = {0};
        TS_EACH (sm, snapshot()->sms) {
            TS_TRY(read_once(sm));
            TS_EACH (tile, sm->tiles)
                *TS_PUSH(stop_memory(), all) = *tile;
        }
        cuda_sort_tiles(&all);
        snapshot()->all = all;
    }
    *tiles = snapshot()->all;
    return NULL;
}

ts_error cuda_find_tile(ts_launch_id launch, uint64_t index, const ts_tile **found) {
    *found = NULL;
    size_t guess = *last_sm_of(index);
    TS_EACH (sm, snapshot()->sms)
        guess += sm->device < launch.device;
    for (size_t tried = 0; tried < snapshot()->sms.count && !*found; tried++) {
        sm_entry *sm = &snapshot()->sms.items[(guess + tried) % snapshot()->sms.count];
        if (sm->device != launch.device)
            continue;
        TS_TRY(read_once(sm));
        TS_EACH (tile, sm->tiles)
            if (ts_same_launch((*tile)->launch->id, launch) && (*tile)->index == index)
                *found = *tile;
    }
    return NULL;
}

ts_error cuda_tiles_on(uint32_t device, uint32_t number, ts_tiles *tiles) {
    *tiles = (ts_tiles){0};
    const gpu_snapshot *read = snapshot();
    TS_EACH (sm, read->sms)
        if (sm->device == device && sm->number == number) {
            TS_TRY(read_once(sm));
            *tiles = sm->tiles;
        }
    return NULL;
}

ts_error cuda_thread_in(ts_slot slot, const ts_tile **found, uint32_t *thread) {
    ts_tiles tiles;
    *found = NULL;
    TS_TRY(cuda_tiles_on(slot.device, slot.sm, &tiles));
    TS_EACH (tile, tiles)
        if (!*found && ts_tile_holds(*tile, slot, thread))
            *found = *tile;
    return NULL;
}

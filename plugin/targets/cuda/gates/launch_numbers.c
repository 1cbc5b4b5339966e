// A resident grid is one of the launches that the log has as running. Where there are several, its
// parameters rule some out. If the rest are all resident, the order of their grid ids decides.
#include "targets/cuda/gates/launch_numbers.h"

#include "code/kernels.h"
#include "modules/modules.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/gates/agent_link.h"
#include "targets/cuda/snapshot.h"
#include "tilescope/session.h"

#include <string.h>

typedef TS_LIST(const ts_tile *) sample_tiles;

TS_DEFINE_PART(ts_map, known_numbers, &ts_this_stop()->owner)

// One tile of each resident grid of the same code and shape, by grid id.
static ts_error find_peers(const ts_launch *launch, sample_tiles *peers) {
    ts_tiles tiles;
    TS_TRY(cuda_tiles(&tiles));
    const ts_launch *last = NULL;
    TS_EACH (tile, tiles) {
        const ts_launch *its = (*tile)->launch;
        if (its != last && its->id.device == launch->id.device && its->entry == launch->entry &&
            !memcmp(&its->grid, &launch->grid, sizeof its->grid) &&
            !memcmp(&its->block, &launch->block, sizeof its->block))
            *TS_PUSH(ts_scratch, *peers) = *tile;
        last = its;
    }
    return NULL;
}

// False only if its parameters are known to be others.
static bool may_have_begun(const ts_agent_launch *logged, const ts_tile *tile,
                           const cuda_kernel *layout) {
    if (!layout || !logged->parameter_count || logged->parameter_count > layout->parameters.count)
        return true;
    ts_slot slot = ts_thread_slot(tile, ts_mask_from(&tile->live, 0));
    uint64_t hash = TS_AGENT_EMPTY_HASH;
    for (uint32_t index = 0; index < logged->parameter_count; index++) {
        cuda_parameter its = layout->parameters.items[index];
        void *bytes = ts_alloc(ts_scratch, its.size, 1);
        if (cuda.read_parameter(CUDA_WARP_OF(slot), layout->parameter_base + its.offset, bytes,
                                its.size))
            return true;
        hash = ts_agent_hash(hash, bytes, its.size);
    }
    return hash == logged->parameters;
}

static cuda_logged_launches narrow(cuda_logged_launches running, const ts_tile *tile,
                                   const cuda_kernel *layout) {
    cuda_logged_launches left = {0};
    TS_EACH (logged, running)
        if (may_have_begun(*logged, tile, layout))
            *TS_PUSH(ts_scratch, left) = *logged;
    return left;
}

// Each of the peers is one of the launches.
static bool pair_off(cuda_logged_launches *launches, sample_tiles peers, const ts_launch *launch) {
    if (launches->count != peers.count || !cuda_are_in_grid_order(*launches))
        return false;
    for (size_t index = 0; index < peers.count; index++)
        if (ts_same_launch(peers.items[index]->launch->id, launch->id)) {
            *launches = (cuda_logged_launches){launches->items + index, 1};
            return true;
        }
    return false;
}

static ts_error tell_apart(const ts_launch *launch, const cuda_function *function,
                           cuda_logged_launches *running) {
    sample_tiles peers = {0}, twins = {0};
    TS_TRY(find_peers(launch, &peers));
    if (pair_off(running, peers, launch))
        return NULL;
    const cuda_kernel *layout =
        cuda_kernel_named(cuda_kernels_of(ts_scratch, function->module), function->symbol);
    cuda_logged_launches own = *running;
    TS_EACH (peer, peers)
        if (ts_same_launch((*peer)->launch->id, launch->id))
            own = narrow(*running, *peer, layout);
    if (own.count > 1 && own.count < running->count) {
        TS_EACH (peer, peers) {
            cuda_logged_launches its = narrow(*running, *peer, layout);
            if (its.count == own.count &&
                !memcmp((void *)its.items, (void *)own.items, own.count * sizeof(void *)))
                *TS_PUSH(ts_scratch, twins) = *peer;
        }
        pair_off(&own, twins, launch);
    }
    if (own.count)
        *running = own;
    return NULL;
}

static ts_error find_number(const ts_launch *launch, ts_launch_number *answer) {
    const cuda_function *function;
    cuda_grid_info info = {0};
    TS_TRY(cuda_find_function(launch->entry, &function));
    CUDA_TRY(cuda.grid_info(launch->id.device, launch->id.grid, &info), "describe a launch");
    // The agent does not see what a kernel launches.
    if (!function || info.origin)
        return NULL;
    cuda_logged_launches running =
        cuda_running_launches(cuda_agent_memory(), cuda_agent_kernel(function->symbol), launch);
    if (running.count > 1)
        TS_TRY(tell_apart(launch, function, &running));
    *answer = cuda_span_of(running);
    return NULL;
}

ts_error cuda_launch_number(const ts_launch *launch, ts_launch_number *answer) {
    *answer = TS_UNKNOWN_LAUNCH;
    if (!cuda_has_agent() || !launch->entry)
        return NULL;
    ts_arena *memory = &ts_this_stop()->owner.memory;
    uint64_t key[] = {launch->id.device, launch->id.grid};
    const ts_launch_number *known = *ts_map_at(memory, known_numbers(), key, sizeof key);
    if (known) {
        *answer = *known;
        return NULL;
    }
    TS_TRY(find_number(launch, answer));
    *ts_map_at(memory, known_numbers(), key, sizeof key) = ts_copy(memory, answer, sizeof *answer);
    return NULL;
}

ts_launch_number cuda_launch_number_of_record(const char *kernel, const ts_gate_record *record) {
    return cuda_number_record(cuda_agent_memory(), cuda_agent_kernel(kernel), record);
}

cuda_wanted_launches cuda_find_wanted_launches(const char *kernel, const ts_set *launches) {
    return cuda_search_launches(cuda_agent_memory(), cuda_agent_kernel(kernel), launches);
}

uint32_t cuda_latest_sequence(void) {
    const ts_agent_memory *memory = cuda_agent_memory();
    uint32_t latest = 0;
    for (uint32_t slot = 0; memory && slot < TS_MIN(memory->context_count, TS_AGENT_CONTEXTS);
         slot++) {
        const ts_agent_context *context = &memory->contexts[slot];
        for (uint32_t index = 0; index < TS_MIN(context->stream_count, TS_AGENT_STREAMS); index++)
            latest = TS_MAX(
                latest, TS_MAX(context->streams[index].reached, context->streams[index].finished));
    }
    return latest;
}

ts_strings cuda_launched_kernels(void) {
    const ts_agent_memory *memory = cuda_agent_memory();
    ts_strings symbols = {0};
    for (uint32_t index = 0; memory && index < TS_MIN(memory->kernel_count, TS_AGENT_KERNELS);
         index++)
        if (memory->kernels[index].count)
            *TS_PUSH(ts_scratch, symbols) = cuda_symbol_of(memory, &memory->kernels[index]);
    return symbols;
}

bool cuda_ran_unasked(const char *kernel) {
    const ts_agent_kernel *its = cuda_agent_kernel(kernel);
    return its && its->ran_unasked;
}

uint64_t cuda_count_launches(const char *kernel) {
    const ts_agent_kernel *its = cuda_agent_kernel(kernel);
    return its ? its->count : 0;
}

#include "targets/cuda/control/gate_traps.h"

#include "modules/modules.h"
#include "targets/cuda/control/frozen_warps.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/gates/marks.h"
#include "targets/cuda/gates/ring.h"
#include "targets/cuda/gates/rules.h"
#include "targets/cuda/snapshot.h"

enum { MOST_DEVICES = 64 };

typedef struct {
    ts_arena *memory;
    bool is_read;
    uint64_t motions;
    cuda_gate_stop stop;
} device_stop;

typedef struct {
    int number;
    uint32_t device;
    const char *kernel;
} watched_kernel;

typedef TS_LIST(watched_kernel) watched_kernels;

typedef struct {
    device_stop devices[MOST_DEVICES];
    ts_arena *memory; // For these two.
    cuda_entered_tiles entered;
    watched_kernels watched;
} trap_state;

TS_DEFINE_PART(trap_state, state_part, &ts_this_session()->process)

static trap_state *state(void) {
    trap_state *own = state_part();
    own->memory = own->memory ?: ts_arena_child(&ts_this_session()->process.memory);
    return own;
}

static bool is_tile(cuda_entered_tile each, ts_launch_id launch, uint64_t index) {
    return each.index == index && ts_same_launch(each.launch, launch);
}

static void note_entered(const ts_tile *tile) {
    TS_EACH (each, state()->entered)
        if (is_tile(*each, tile->launch->id, tile->index))
            return;
    *TS_PUSH(state()->memory, state()->entered) =
        (cuda_entered_tile){tile->launch->id, tile->index};
}

static void note_launch(device_stop *read, const ts_launch *launch) {
    TS_EACH (known, read->stop.launches)
        if (ts_same_launch(known->id, launch->id))
            return;
    *TS_PUSH(read->memory, read->stop.launches) = *launch;
}

static bool is_breakpoint_in(const cuda_control *control, uint32_t device, uint64_t pc) {
    return cuda_is_inserted(&control->inserted, device, pc) &&
           !ts_addresses_have(&control->wave.diverted, pc);
}

static ts_error note_stopped_warp(const cuda_control *control, device_stop *read,
                                  const ts_tile *tile, uint32_t warp) {
    uint64_t pc = cuda_warp_pc(tile, warp);
    bool is_breakpoint = is_breakpoint_in(control, tile->launch->id.device, pc);
    cuda_gate_place gate;
    // On its way into its gate, a warp that parks may run over a breakpoint.
    if (control->parking.is_active && control->frozen_set &&
        cuda_warp_is_frozen(control, tile, warp))
        return NULL;
    TS_TRY(cuda_find_gate(pc, &gate));
    if (is_breakpoint || (!gate.at.is_after_trap && !cuda_trap_at(&control->wave.entries, pc)))
        read->stop.has_other_stop = true;
    if (!gate.at.is_after_trap || gate.at.where != TS_IN_GATE || gate.at.is_timer_trap)
        return NULL;
    note_launch(read, tile->launch);
    if (gate.at.kind == TS_SITE_LINE)
        *TS_PUSH(read->memory, read->stop.chosen) = (cuda_chosen_warp){
            tile->launch->id, tile->index, warp, tile->sm, tile->warps[warp]->slot, gate.at.begin};
    if (gate.at.kind != TS_SITE_ENTRY)
        return NULL;
    note_entered(tile);
    if (!ts_addresses_have(&read->stop.entry_traps, pc))
        *TS_PUSH(read->memory, read->stop.entry_traps) = pc;
    return NULL;
}

static ts_error read_sm(const cuda_control *control, device_stop *read, uint32_t device,
                        uint32_t sm) {
    uint64_t broken = 0;
    ts_tiles tiles = {0};
    CUDA_TRY(cuda.broken_warps(device, sm, &broken), "find stopped warps");
    if (broken)
        TS_TRY(cuda_read_sm(ts_scratch, device, sm, &tiles));
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (warp, *tile)
            if (broken >> (*tile)->warps[warp]->slot & 1)
                TS_TRY(note_stopped_warp(control, read, *tile, warp));
    return NULL;
}

ts_error cuda_read_gate_stop(cuda_control *control, uint32_t device, const cuda_gate_stop **stop) {
    device_stop *read = &state()->devices[device % MOST_DEVICES];
    *stop = &read->stop;
    if (read->is_read && read->motions == control->motions)
        return NULL;
    ts_arena *memory = read->memory ?: ts_arena_child(&ts_this_session()->process.memory);
    ts_arena_clear(memory);
    *read = (device_stop){memory, .motions = control->motions};
    uint32_t sms = 0;
    CUDA_TRY(cuda.sm_count(device, &sms), "count the SMs");
    // A line gate traps again if its warp is overlooked, but an entry gate does not.
    for (uint32_t sm = 0; sm < sms && (!read->stop.has_other_stop || state()->watched.count); sm++)
        TS_TRY(read_sm(control, read, device, sm));
    read->is_read = true;
    return NULL;
}

static bool is_watched(const cuda_entry_watch *watch, uint32_t device) {
    TS_EACH (known, state()->watched)
        if (known->number == watch->request->number && known->device == device &&
            ts_equal(known->kernel, watch->kernel))
            return true;
    return false;
}

static ts_error add_resident_tiles(const cuda_entry_watch *watch, uint32_t device) {
    const ts_gate_request *request = watch->request;
    const ts_launch *launch = NULL;
    bool is_wanted = false;
    ts_tiles tiles;
    TS_TRY(cuda_tiles(&tiles));
    TS_EACH (tile, tiles) {
        if ((*tile)->launch != launch) {
            const cuda_function *kernel;
            launch = (*tile)->launch;
            TS_TRY(cuda_find_function(launch->entry, &kernel));
            is_wanted =
                launch->id.device == device && (!kernel || ts_equal(kernel->symbol, watch->kernel));
            if (is_wanted)
                TS_TRY(cuda_may_want_launch(request, launch, &is_wanted));
        }
        if (is_wanted && (!cuda_names_tiles(request) ||
                          ts_set_has(&request->tiles, (*tile)->index, launch->grid)))
            note_entered(*tile);
    }
    return NULL;
}

static void replace_lists(cuda_entered_tiles entered, watched_kernels watched) {
    trap_state *own = state();
    ts_arena_clear(own->memory);
    own->entered = (cuda_entered_tiles){0};
    own->watched = (watched_kernels){0};
    TS_EACH (each, entered)
        *TS_PUSH(own->memory, own->entered) = *each;
    TS_EACH (each, watched)
        *TS_PUSH(own->memory, own->watched) =
            (watched_kernel){each->number, each->device, ts_keep(own->memory, each->kernel)};
}

ts_error cuda_update_entered_tiles(const cuda_arming *arming, uint32_t device) {
    cuda_entered_tiles resident = {0};
    watched_kernels watched = {0};
    TS_EACH (each, state()->watched)
        if (each->device != device)
            *TS_PUSH(ts_scratch, watched) =
                (watched_kernel){each->number, each->device, ts_keep(ts_scratch, each->kernel)};
    TS_EACH (watch, arming->watches) {
        if (!is_watched(watch, device))
            TS_TRY(add_resident_tiles(watch, device));
        *TS_PUSH(ts_scratch, watched) =
            (watched_kernel){watch->request->number, device, watch->kernel};
    }
    TS_EACH (each, state()->entered) {
        const ts_tile *tile = NULL;
        if (each->launch.device == device && arming->watches.count)
            TS_TRY(cuda_find_tile(each->launch, each->index, &tile));
        if (tile || each->launch.device != device)
            *TS_PUSH(ts_scratch, resident) = *each;
    }
    replace_lists(resident, watched);
    return NULL;
}

cuda_entered_tiles cuda_list_entered_tiles(uint32_t device) {
    cuda_entered_tiles own = {0};
    TS_EACH (each, state()->entered)
        if (each->launch.device == device)
            *TS_PUSH(ts_scratch, own) = *each;
    return own;
}

void cuda_forget_entered_tile(cuda_entered_tile tile) {
    cuda_entered_tiles *entered = &state()->entered;
    TS_EACH (each, *entered)
        if (is_tile(*each, tile.launch, tile.index)) {
            *each = entered->items[entered->count - 1];
            entered->items[--entered->count] = (cuda_entered_tile){0};
            return;
        }
}

ts_error cuda_handle_gate_trap(const ts_tile *tile, uint32_t warp, cuda_gate_trap *trap) {
    cuda_gate_place gate;
    bool is_caught = false;
    *trap = CUDA_NO_GATE_TRAP;
    if (!cuda_gates_may_trap())
        return NULL;
    TS_TRY(cuda_find_gate(cuda_warp_pc(tile, warp), &gate));
    if (!gate.at.is_after_trap)
        return NULL;
    *trap = CUDA_GATE_PASSES;
    if (gate.at.where == TS_IN_GATE_FUNCTION)
        return ts_drain_traces(); // The ring is full.
    if (gate.at.is_timer_trap) {
        *trap = CUDA_GATE_TIMER;
        return NULL;
    }
    switch (gate.at.kind) {
    case TS_SITE_ENTRY:
        note_entered(tile);
        return NULL;
    case TS_SITE_LINE: // It will hit the real breakpoint, which is in.
        return cuda_excuse_warp(tile, warp);
    default:
        TS_TRY(cuda_is_caught(tile, warp, &is_caught));
        *trap = is_caught ? CUDA_GATE_CATCH : CUDA_GATE_PASSES;
        return NULL;
    }
}

// A breakpoint stops the device for every warp at every pass. When it wants only some tiles, it is
// taken out while the device runs, and a trap at the kernel's entry stops each wave of tiles once.
// Before the next resumption, the resident tiles are searched. A wanted one is run alone, with the
// breakpoint back in. Whenever that cannot be done, or anything fails, the device runs with the
// breakpoint in, which is slow but misses nothing.
//
// Gates make the traps unnecessary. An entry gate stops only the wanted tiles, which are then run
// alone in the same way, and a line gate needs nothing of this file but that its breakpoint is out.
#include "targets/cuda/control/break_filter.h"

#include "targets/cuda/control/drive.h"
#include "targets/cuda/control/events.h"
#include "targets/cuda/control/gate_traps.h"
#include "targets/cuda/control/handles.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"
#include "tilescope/session.h"

// Running one tile to its end costs half of what a wave of the whole device does.
enum { MOST_TILES_RUN_ALONE = 8, MOST_KERNELS = 64 };
static const double TIMEOUT_SECONDS = 0.2;

typedef struct {
    const ts_launch *launch;
    uint64_t index;
    uint32_t sm;
} wanted_tile;

typedef struct {
    wanted_tile *items;
    size_t count;
    // Of all the resident tiles.
    const ts_launch *launch;
    bool has_other_launches;
    uint64_t highest;
} wanted_tiles;

void cuda_end_wave(cuda_control *control) {
    uint32_t device = control->wave.entries.device;
    TS_EACH (address, control->wave.diverted)
        if (cuda_is_inserted(&control->inserted, device, *address))
            CUDA_INSIST(cuda.set_breakpoint(device, *address));
    cuda_lift_all(&control->wave.entries);
    cuda_lift_all(&control->wave.lent);
    ts_arena_clear(control->wave.memory);
    control->wave.entries = control->wave.lent = (cuda_traps){0};
    control->wave.diverted = (ts_addresses){0};
}

// The entries of the kernels that may run a breakpoint. Empty when that must stay in.
static ts_addresses kernels_over(const cuda_control *control, uint64_t address) {
    const cuda_function *inside;
    ts_addresses entries = {0};
    if (!control->break_filter || cuda_find_function(address, &inside) || !inside)
        return entries;
    TS_EACH (function, inside->module->functions)
        if (function->is_kernel && (function == inside || !inside->is_kernel))
            *TS_PUSH(ts_scratch, entries) = function->start;
    if (entries.count > MOST_KERNELS || ts_addresses_have(&entries, address) ||
        !control->break_filter->is_selective(address))
        return (ts_addresses){0};
    return entries;
}

typedef struct {
    bool is_known, has_any;
} own_traps;

TS_DEFINE_PART(own_traps, this_code_traps, &ts_this_session()->code)

static bool may_trap_by_itself(void) {
    own_traps *traps = this_code_traps();
    cuda_modules modules;
    if (traps->is_known)
        return traps->has_any;
    if (cuda_loaded_modules(&modules))
        return true;
    TS_EACH (module, modules)
        TS_EACH (function, (*module)->functions)
            traps->has_any = traps->has_any || cuda_has_trap(function);
    traps->is_known = true;
    return traps->has_any;
}

static void take_out(cuda_control *control, uint32_t device, uint64_t address,
                     ts_addresses entries) {
    cuda_traps *traps = &control->wave.entries;
    if ((traps->memory && traps->device != device) ||
        !cuda_is_inserted(&control->inserted, device, address))
        return;
    control->wave.code_has_trap = may_trap_by_itself();
    if (!traps->memory)
        *traps = (cuda_traps){device, &control->inserted, control->wave.memory};
    TS_EACH (entry, entries)
        if (cuda_plant(traps, *entry, CUDA_HALT))
            return;
    *TS_PUSH(control->wave.memory, control->wave.diverted) = address;
    // After a failure it is still in. Only tiles that do not want it can get there in this wave.
    (void)cuda.unset_breakpoint(device, address);
}

void cuda_divert_breakpoint(cuda_control *control, uint32_t device, uint64_t address) {
    ts_addresses entries = kernels_over(control, address);
    if (entries.count)
        take_out(control, device, address, entries);
}

void cuda_take_out_served(cuda_control *control, uint32_t device, const cuda_arming *arming) {
    TS_EACH (address, arming->served)
        take_out(control, device, *address, (ts_addresses){0});
}

// Reading only each warp's tile index costs half of what reading its state does.
static ts_error find_wanted_tiles_on(const cuda_control *control, uint32_t device, uint32_t sm,
                                     const ts_addresses *entries, wanted_tiles *found) {
    uint64_t warps = 0;
    CUDA_TRY(cuda.valid_warps(device, sm, &warps), "list an SM's warps");
    struct {
        ts_dim3 block;
        uint32_t room; // How many more warps can be this tile's.
    } seen[CUDA_SM_WARPS];
    size_t count = 0;
    TS_EACH_BIT (warp, warps) {
        ts_dim3 block;
        CUDA_TRY(cuda.block_index(device, sm, warp, &block), "read a warp");
        size_t same = 0;
        while (same < count && !(seen[same].room && seen[same].block.x == block.x &&
                                 seen[same].block.y == block.y && seen[same].block.z == block.z))
            same++;
        if (same == count) {
            ts_launch_id id = {device};
            const ts_launch *launch = NULL;
            CUDA_TRY(cuda.grid_id(device, sm, warp, &id.grid), "read a warp");
            TS_TRY(cuda_launch_of(id, &launch));
            seen[count].block = block;
            seen[count++].room = (ts_volume(launch->block) + TS_LANES - 1) / TS_LANES;
            uint64_t index = ts_linear(block, launch->grid);
            found->has_other_launches |= found->launch && !ts_same_launch(found->launch->id, id);
            found->launch = launch;
            found->highest = TS_MAX(found->highest, index);
            if (ts_addresses_have(entries, launch->entry) &&
                control->break_filter->wants(launch, index))
                *TS_PUSH(ts_scratch, *found) = (wanted_tile){launch, index, sm};
        }
        seen[same].room--;
    }
    return NULL;
}

static ts_error find_wanted_tiles(const cuda_control *control, uint32_t device,
                                  const ts_addresses *entries, wanted_tiles *found) {
    uint32_t sms = 0;
    CUDA_TRY(cuda.sm_count(device, &sms), "count the SMs");
    for (uint32_t sm = 0; sm < sms && found->count <= MOST_TILES_RUN_ALONE; sm++)
        TS_TRY(find_wanted_tiles_on(control, device, sm, entries, found));
    return NULL;
}

static bool is_wanted_tile(const cuda_drive *drive, const ts_tile *tile, uint32_t warp) {
    const wanted_tile *wanted = drive->context;
    return tile->warps[warp] && ts_same_launch(tile->launch->id, wanted->launch->id) &&
           tile->index == wanted->index;
}

static ts_error run_alone(cuda_drive *drive, const wanted_tile *chosen,
                          const ts_addresses *entries) {
    ts_tiles tiles;
    TS_ON_EXIT(cuda_lift_all, &drive->traps);
    TS_EACH (entry, *entries)
        TS_TRY(cuda_plant(&drive->traps, *entry, CUDA_HALT));
    TS_TRY(cuda_read_sm(ts_scratch, drive->traps.device, chosen->sm, &tiles));
    TS_EACH (tile, tiles)
        if (ts_same_launch((*tile)->launch->id, chosen->launch->id))
            TS_TRY(cuda_guard_loops(drive, *tile));
    do
        TS_TRY(cuda_drive_sm(drive, chosen->sm, 0));
    while (cuda_drive_again(drive));
    return NULL;
}

// Tiles begin in order, and a wave admits at most one deviceful of them, since they stop at once.
static uint64_t waves_before_next_wanted_tile(const cuda_control *control, uint32_t device,
                                              const wanted_tiles *found,
                                              const ts_addresses *entries) {
    enum { MOST_TILES_ON_AN_SM = 32, FURTHEST = 1 << 16 };
    const ts_launch *launch = found->launch;
    uint32_t sms = 0;
    if (!launch || found->has_other_launches || launch->cluster_tiles > 1 ||
        !ts_addresses_have(entries, launch->entry) || cuda.sm_count(device, &sms) || !sms)
        return 0;
    uint64_t warps = (ts_volume(launch->block) + TS_LANES - 1) / TS_LANES;
    uint64_t next = found->highest + 1, end = TS_MIN(ts_volume(launch->grid), next + FURTHEST);
    while (next < end && !control->break_filter->wants(launch, next))
        next++;
    return (next - found->highest - 1) / (sms * TS_MIN(MOST_TILES_ON_AN_SM, CUDA_SM_WARPS / warps));
}

// A warp that has hit a breakpoint unseen would be stepped over it, so the device must not run on.
static ts_outcome stop_for(cuda_control *control, ts_error error) {
    cuda_explain_next_stop(control, error->message);
    return TS_INTERRUPTED;
}

static ts_outcome run_one(cuda_control *control, uint32_t device, wanted_tile *tile,
                          const ts_addresses *entries) {
    cuda_drive drive = {.control = control,
                        .traps = cuda_no_traps(control, device),
                        .wants = is_wanted_tile,
                        .context = tile,
                        .timeout_seconds = TIMEOUT_SECONDS};
    uint64_t motions = control->motions;
    if (tile->launch->cluster_tiles > 1) // Alone, it would only wait for the others.
        return TS_NO_PROGRESS;
    ts_error error = run_alone(&drive, tile, entries);
    if (error)
        return control->motions == motions ? TS_NO_PROGRESS : stop_for(control, error);
    return drive.outcome;
}

// The same as run_wanted_tiles, for those that entry gates have chosen.
static ts_outcome run_entered_tiles(cuda_control *control, uint32_t device) {
    cuda_entered_tiles entered = cuda_list_entered_tiles(device);
    if (entered.count > MOST_TILES_RUN_ALONE)
        return TS_NO_PROGRESS;
    TS_EACH (each, entered) {
        const ts_tile *tile;
        if (cuda_find_tile(each->launch, each->index, &tile) || !tile)
            return TS_NO_PROGRESS;
        uint64_t entry = tile->launch->entry;
        wanted_tile wanted = {tile->launch, tile->index, tile->sm};
        ts_outcome outcome = run_one(control, device, &wanted, &(ts_addresses){&entry, 1});
        if (outcome != TS_REACHED)
            return outcome;
        cuda_forget_entered_tile(*each);
    }
    return cuda_list_entered_tiles(device).count ? TS_NO_PROGRESS : TS_REACHED;
}

// TS_REACHED once no wanted tile is left on the device.
static ts_outcome run_wanted_tiles(cuda_control *control, uint32_t device,
                                   const ts_addresses *entries) {
    if (control->waves_to_skip.count && control->waves_to_skip.motions == control->motions) {
        control->waves_to_skip.count--;
        return TS_REACHED;
    }
    control->waves_to_skip.count = 0;
    // A wanted tile can take the place of one that exits, so it looks again after each.
    for (int runs = 0; runs < 4 * MOST_TILES_RUN_ALONE; runs++) {
        wanted_tiles found = {0};
        if (find_wanted_tiles(control, device, entries, &found) ||
            found.count > MOST_TILES_RUN_ALONE)
            break;
        if (!found.count) {
            control->waves_to_skip.count =
                waves_before_next_wanted_tile(control, device, &found, entries);
            return TS_REACHED;
        }
        wanted_tile *first = found.items;
        TS_EACH (each, found)
            first = each->index < first->index ? each : first;
        ts_outcome outcome = run_one(control, device, first, entries);
        if (outcome != TS_REACHED)
            return outcome;
    }
    return TS_NO_PROGRESS;
}

bool cuda_resume_filtered(cuda_control *control, uint32_t device, const cuda_arming *arming) {
    ts_addresses inserted = cuda_inserted_on(&control->inserted, device);
    ts_addresses selective = {0}, entries = {0};
    TS_EACH (address, inserted) {
        if (ts_addresses_have(&arming->served, *address) ||
            ts_addresses_have(&arming->by_entry, *address) ||
            ts_addresses_have(&arming->stopping_lines, *address))
            continue;
        ts_addresses kernels = kernels_over(control, *address);
        if (kernels.count)
            *TS_PUSH(ts_scratch, selective) = *address;
        TS_EACH (entry, kernels)
            *TS_PUSH(ts_scratch, entries) = *entry;
    }
    // Running a tile of one kind can begin one of the other, so with both only the traps are used.
    ts_outcome outcome = TS_NO_PROGRESS;
    if (entries.count)
        outcome = run_wanted_tiles(control, device, &entries);
    else if (arming->by_entry.count)
        outcome = run_entered_tiles(control, device);
    if (outcome == TS_BREAKPOINT || outcome == TS_FAULT) {
        cuda_report_stop(control, device, outcome == TS_FAULT);
        return true;
    }
    if (outcome == TS_INTERRUPTED || cuda_interrupted(&control->program)) {
        cuda_interrupt_soon(&control->program);
        return true;
    }
    // A wanted tile that needs the others to run does so with its breakpoint in.
    if (outcome == TS_REACHED)
        TS_EACH (address, selective)
            cuda_divert_breakpoint(control, device, *address);
    if (outcome == TS_REACHED && !entries.count)
        TS_EACH (address, arming->by_entry)
            take_out(control, device, *address, (ts_addresses){0});
    cuda_take_out_served(control, device, arming);
    return false;
}

static bool only_entries_were_hit(const cuda_control *control, uint32_t device, uint32_t sm) {
    uint64_t broken = 0;
    if (cuda.broken_warps(device, sm, &broken))
        return false;
    TS_EACH_BIT (warp, broken) {
        cuda_warp_state state;
        if (cuda.warp_state(device, sm, warp, &state) || !state.active)
            return false;
        uint64_t pc = state.lanes[__builtin_ctz(state.active)].pc;
        if (!cuda_trap_at(&control->wave.entries, pc) ||
            cuda_is_inserted(&control->inserted, device, pc))
            return false;
    }
    return true;
}

static bool has_other_breakpoints(const cuda_control *control, uint32_t device) {
    bool has_others = cuda_breaks_on_launch(control) || control->wave.code_has_trap;
    TS_EACH (each, control->inserted)
        if (each->device == device)
            has_others |= device != control->wave.entries.device ||
                          !ts_addresses_have(&control->wave.diverted, each->address);
    return has_others;
}

bool cuda_stop_is_only_ours(cuda_control *control) {
    uint32_t devices = 0, sms = 0;
    if (!control->wave.diverted.count || cuda.device_count(&devices))
        return false;
    for (uint32_t device = 0; device < devices; device++) {
        // With no other breakpoint in, and none in the code, nothing else can have been hit.
        bool has_others = has_other_breakpoints(control, device);
        if (cuda.sm_count(device, &sms))
            return false;
        for (uint32_t sm = 0; has_others && sm < sms; sm++)
            if (!only_entries_were_hit(control, device, sm))
                return false;
    }
    control->waves_to_skip.motions = control->motions;
    return true;
}

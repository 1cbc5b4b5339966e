#include "targets/cuda/control/break_filter.h"

#include "targets/cuda/control/drive.h"
#include "targets/cuda/control/handles.h"
#include "targets/cuda/control/signals.h"
#include "targets/cuda/control/wrappers.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

// Running one tile to its end costs half of what a round of the whole device does.
enum { MOST_TILES_RUN_ALONE = 8, MOST_KERNELS = 64 };
static const double TIMEOUT_SECONDS = 0.2;

static const ts_break_filter *break_filter;

// A pursuit serves one device; on any other, its breakpoints simply stay in.
static struct {
    ts_arena memory;
    cuda_traps entries;
    ts_addresses diverted;
} current;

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

// Rounds that cannot bring a chosen tile, and so need no search. That holds only while nothing else
// moves the device, and the user has had no chance to choose other tiles.
static struct { uint64_t rounds, motions; } waves_to_skip;

void cuda_forget_waves_to_skip(void) {
    waves_to_skip.rounds = 0;
}

void cuda_set_break_filter(const ts_break_filter *wanted) {
    break_filter = wanted;
}

bool cuda_has_break_filter(void) {
    return break_filter;
}

void cuda_forget_wave(void) {
    ts_arena_clear(&current.memory);
    current = (__typeof__(current)){0};
}

void cuda_end_wave(void) {
    TS_EACH (address, current.diverted)
        if (cuda_is_inserted(current.entries.device, *address))
            cuda.set_breakpoint(current.entries.device, *address);
    cuda_lift_all(&current.entries);
    cuda_forget_wave();
}

// The kernels that may run this address. Empty when there are too many to guard.
static ts_addresses kernels_over(uint64_t address) {
    const cuda_function *inside = cuda_function_at(address);
    ts_addresses entries = {0};
    if (inside)
        TS_EACH (function, inside->module->functions)
            if (function->is_kernel && (function == inside || !inside->is_kernel))
                *TS_PUSH(ts_scratch, entries) = function->start;
    bool is_usable = entries.count <= MOST_KERNELS && !ts_addresses_have(&entries, address);
    return is_usable && break_filter && break_filter->is_selective(address) ? entries
                                                                            : (ts_addresses){0};
}

void cuda_divert_breakpoint(uint32_t device, uint64_t address) {
    ts_addresses entries = kernels_over(address);
    if (!entries.count || (current.entries.memory && current.entries.device != device))
        return;
    current.entries.device = device;
    current.entries.memory = &current.memory;
    TS_EACH (entry, entries)
        if (cuda_plant(&current.entries, *entry, CUDA_HALT))
            return;
    *TS_PUSH(&current.memory, current.diverted) = address;
    cuda.unset_breakpoint(device, address);
}

// Reading only each warp's tile index costs half of what reading its state does.
static ts_error find_wanted_tiles_on(uint32_t device, uint32_t sm, const ts_addresses *entries,
                                     wanted_tiles *found) {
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
            found->has_other_launches |= found->launch && found->launch != launch;
            found->launch = launch;
            found->highest = TS_MAX(found->highest, index);
            if (ts_addresses_have(entries, launch->entry) && break_filter->wants(launch, index))
                *TS_PUSH(ts_scratch, *found) = (wanted_tile){launch, index, sm};
        }
        seen[same].room--;
    }
    return NULL;
}

static ts_error find_wanted_tiles(uint32_t device, const ts_addresses *entries,
                                  wanted_tiles *found) {
    uint32_t sms = 0;
    CUDA_TRY(cuda.sm_count(device, &sms), "count the SMs");
    for (uint32_t sm = 0; sm < sms && found->count <= MOST_TILES_RUN_ALONE; sm++)
        TS_TRY(find_wanted_tiles_on(device, sm, entries, found));
    return NULL;
}

static bool is_wanted_tile(const cuda_drive *drive, const ts_tile *tile, uint32_t warp) {
    const wanted_tile *wanted = drive->context;
    return tile->warps[warp] && tile->launch == wanted->launch && tile->index == wanted->index;
}

static ts_error run_alone(cuda_drive *drive, const wanted_tile *chosen,
                          const ts_addresses *entries) {
    ts_tiles tiles;
    TS_EACH (entry, *entries)
        TS_TRY(cuda_plant(&drive->traps, *entry, CUDA_HALT));
    TS_TRY(cuda_read_sm(ts_scratch, drive->traps.device, chosen->sm, &tiles));
    TS_EACH (tile, tiles)
        if ((*tile)->launch == chosen->launch)
            TS_TRY(cuda_guard_loops(drive, *tile));
    do
        TS_TRY(cuda_drive_sm(drive, chosen->sm, 0));
    while (cuda_drive_again(drive));
    return NULL;
}

// Tiles begin in order, and a round admits at most one deviceful of them, since they stop at once.
static uint64_t rounds_before_next_wanted_tile(uint32_t device, const wanted_tiles *found,
                                               const ts_addresses *entries) {
    enum { MOST_TILES_ON_AN_SM = 32, FURTHEST = 1 << 16 };
    const ts_launch *launch = found->launch;
    uint32_t sms = 0;
    if (!launch || found->has_other_launches || launch->cluster_tiles > 1 ||
        !ts_addresses_have(entries, launch->entry) || cuda.sm_count(device, &sms) || !sms)
        return 0;
    uint64_t warps = (ts_volume(launch->block) + TS_LANES - 1) / TS_LANES;
    uint64_t next = found->highest + 1, end = TS_MIN(ts_volume(launch->grid), next + FURTHEST);
    while (next < end && !break_filter->wants(launch, next))
        next++;
    return (next - found->highest - 1) / (sms * TS_MIN(MOST_TILES_ON_AN_SM, CUDA_SM_WARPS / warps));
}

// TS_REACHED once no chosen tile is left on the device.
static ts_outcome run_wanted_tiles(uint32_t device, const ts_addresses *entries) {
    if (waves_to_skip.rounds && waves_to_skip.motions == cuda_motions) {
        waves_to_skip.rounds--;
        return TS_REACHED;
    }
    waves_to_skip.rounds = 0;
    // A chosen tile can take the place of one that exits, so it looks again after each.
    for (int runs = 0; runs < 4 * MOST_TILES_RUN_ALONE; runs++) {
        wanted_tiles found = {0};
        if (find_wanted_tiles(device, entries, &found) || found.count > MOST_TILES_RUN_ALONE)
            break;
        if (!found.count) {
            waves_to_skip.rounds = rounds_before_next_wanted_tile(device, &found, entries);
            return TS_REACHED;
        }
        wanted_tile *first = found.items;
        TS_EACH (each, found)
            first = each->index < first->index ? each : first;
        cuda_drive drive = {.traps.device = device,
                            .wants = is_wanted_tile,
                            .context = first,
                            .timeout_seconds = TIMEOUT_SECONDS};
        ts_error error = run_alone(&drive, first, entries);
        cuda_lift_all(&drive.traps);
        if (error || drive.outcome != TS_REACHED)
            return error ? TS_NO_PROGRESS : drive.outcome;
    }
    return TS_NO_PROGRESS;
}

bool cuda_resume_filtered(uint32_t device) {
    ts_addresses inserted = cuda_inserted_on(device), entries = {0};
    TS_EACH (address, inserted) {
        ts_addresses kernels = kernels_over(*address);
        TS_EACH (entry, kernels)
            *TS_PUSH(ts_scratch, entries) = *entry;
    }
    ts_outcome outcome = entries.count ? run_wanted_tiles(device, &entries) : TS_NO_PROGRESS;
    if (outcome == TS_BREAKPOINT || outcome == TS_FAULT) {
        cuda_report_stop(device, outcome == TS_FAULT);
        return true;
    }
    if (outcome == TS_INTERRUPTED || cuda_interrupted()) {
        cuda_interrupt_soon();
        return true;
    }
    // A chosen tile that needs the others to run does so with its breakpoint in.
    TS_EACH (address, inserted)
        if (outcome == TS_REACHED)
            cuda_divert_breakpoint(device, *address);
    return false;
}

static bool only_entries_were_hit(uint32_t device, uint32_t sm) {
    uint64_t broken = 0;
    if (cuda.broken_warps(device, sm, &broken))
        return false;
    TS_EACH_BIT (warp, broken) {
        cuda_warp_state state;
        if (cuda.warp_state(device, sm, warp, &state) || !state.active)
            return false;
        uint64_t pc = state.lanes[__builtin_ctz(state.active)].pc;
        if (!cuda_trap_at(&current.entries, pc) || cuda_is_inserted(device, pc))
            return false;
    }
    return true;
}

bool cuda_stop_is_only_ours(void) {
    if (!current.diverted.count)
        return false;
    uint32_t devices = 0, sms = 0;
    cuda.device_count(&devices);
    for (uint32_t device = 0; device < devices; device++) {
        // With no other breakpoint in, nothing else can have been hit.
        ts_addresses inserted = cuda_inserted_on(device);
        bool has_others = cuda_breaks_on_launch();
        TS_EACH (address, inserted)
            has_others |=
                device != current.entries.device || !ts_addresses_have(&current.diverted, *address);
        cuda.sm_count(device, &sms);
        for (uint32_t sm = 0; has_others && sm < sms; sm++)
            if (!only_entries_were_hit(device, sm))
                return false;
    }
    waves_to_skip.motions = cuda_motions;
    return true;
}

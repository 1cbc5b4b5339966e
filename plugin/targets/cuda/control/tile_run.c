// The warps move inside an instruction step of cuda-gdb's own, so that it refreshes its frames and
// registers afterwards. The command leaves the run in the control state and asks for that step. The
// wrapped step, which is a nested entry with a stop of its own, makes the run instead of stepping.
//
// The other tiles of a cluster are the tile's peers. When a pass leaves the tile in a wait that
// they could end, each gets a pass of its own, which takes its warps to their next checkpoints. The
// tile's goals do not stop them.
#include "targets/cuda/control/tile_run.h"

#include "base/system.h"
#include "base/text.h"
#include "targets/cuda/control/frozen_warps.h"
#include "targets/cuda/control/held_warps.h"
#include "targets/cuda/control/hits.h"
#include "targets/cuda/control/peers.h"
#include "targets/cuda/control/stalls.h"
#include "targets/cuda/control/trap_places.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

#include <string.h>

// Each costs 0.4 ms, and a library can hold thousands of kernels.
enum { MOST_KERNELS_GUARDED = 64 };
static const double NOTICE_SECONDS = 5;

typedef struct cuda_pending_run {
    ts_tile_run *tile_run;
    cuda_drive drive;
    ts_arena *memory; // The command's, which outlasts the wrapper's.
    ts_error error;
    bool has_run;
    double last_notice;
    bool has_peers_found;
    ts_tiles peers;      // In the wrapper's memory, as they were found.
    const ts_tile *peer; // The one whose pass it is, or NULL.
    TS_LIST(cuda_stalled_tile) stalled;
} pending_run;

static bool is_running_tile(const ts_tile_run *tile_run, const ts_tile *tile) {
    return ts_same_launch(tile->launch->id, tile_run->tile->launch->id) &&
           tile->index == tile_run->tile->index;
}

static bool has_arrived(const ts_tile_run *tile_run, const ts_tile *tile, uint32_t warp) {
    if (tile_run->goals_by_warp)
        return ts_addresses_have(&tile_run->goals_by_warp[warp], cuda_warp_pc(tile, warp));
    TS_EACH_BIT (lane, tile->live.warp[warp])
        if (ts_addresses_have(&tile_run->goals, tile->warps[warp]->pc[lane]))
            return true;
    return false;
}

static bool is_on_its_way(const cuda_drive *drive, const ts_tile *tile, uint32_t warp) {
    const pending_run *job = drive->context;
    if (!job->peer)
        return is_running_tile(job->tile_run, tile) && !has_arrived(job->tile_run, tile, warp);
    return !ts_tile_order(tile, job->peer) &&
           !(drive->control->frozen_set && cuda_warp_is_frozen(drive->control, tile, warp));
}

// When the tile exits, the GPU gives its place to a queued tile, of this launch or of another.
static ts_error guard_entries(cuda_traps *traps, const ts_tile *tile) {
    ts_tiles neighbours;
    TS_TRY(cuda_read_sm(ts_scratch, traps->device, tile->sm, &neighbours));
    TS_EACH (neighbour, neighbours)
        TS_TRY(cuda_plant(traps, (*neighbour)->launch->entry, CUDA_HALT));
    const cuda_function *kernel = cuda_function_at(tile->launch->entry);
    size_t guarded = 0;
    if (kernel)
        TS_EACH (function, kernel->module->functions)
            if (function->is_kernel && guarded++ < MOST_KERNELS_GUARDED)
                TS_TRY(cuda_plant(traps, function->start, CUDA_HALT));
    return NULL;
}

static ts_error note_arrivals(cuda_control *control, const ts_tile_run *tile_run,
                              const cuda_traps *traps, uint64_t until) {
    ts_tiles tiles;
    TS_TRY(cuda_read_sm(ts_scratch, traps->device, tile_run->tile->sm, &tiles));
    control->arrivals.launch = tile_run->tile->launch->id;
    control->arrivals.tile = tile_run->tile->index;
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (warp, *tile)
            if (is_running_tile(tile_run, *tile) && !has_arrived(tile_run, tile_run->tile, warp) &&
                cuda_warp_pc(*tile, warp) == until && !cuda_trap_at(traps, until) &&
                (*tile)->active.warp[warp] == (*tile)->live.warp[warp])
                control->arrivals.warps |= 1U << warp;
    return NULL;
}

static ts_error find_peers(pending_run *job) {
    if (job->has_peers_found)
        return NULL;
    job->has_peers_found = true;
    TS_TRY(cuda_find_peers(job->tile_run->tile, &job->peers));
    TS_EACH (peer, job->peers) {
        TS_TRY(guard_entries(&job->drive.traps, *peer));
        TS_TRY(cuda_note_departures(&job->drive, *peer, &job->tile_run->departures));
        TS_TRY(cuda_guard_loops(&job->drive, *peer));
    }
    return NULL;
}

// What a peer is to meet at one of the tile's goals.
static cuda_trap_kind trap_for_peers(const pending_run *job, uint64_t goal) {
    const cuda_function *function = cuda_function_at(goal);
    if (ts_addresses_have(&job->tile_run->breakpoints, goal))
        return CUDA_USER;
    if (function && function->is_kernel && function->start == goal)
        return CUDA_HALT;
    return cuda_guard_at(&job->drive.guards, goal);
}

static bool stands_as_before(const ts_tile *now, const ts_tile *before) {
    if (!now || memcmp(&now->live, &before->live, sizeof now->live) != 0)
        return false;
    TS_EACH_THREAD (thread, &now->live)
        if (ts_thread_pc(now, thread) != ts_thread_pc(before, thread))
            return false;
    return true;
}

static void note_moved_peer(pending_run *job, uint64_t index) {
    TS_EACH (known, job->tile_run->moved_peers)
        if (*known == index)
            return;
    *TS_PUSH(job->memory, job->tile_run->moved_peers) = index;
}

static ts_error run_peer(pending_run *job, ts_arena *memory, const ts_tile *peer) {
    cuda_drive *drive = &job->drive;
    uint64_t trapped = drive->trapped_warps;
    const ts_tile *now;
    job->peer = peer;
    TS_TRY(cuda_drive_sm(drive, peer->sm, 0));
    job->peer = NULL;
    TS_TRY(cuda_reread_tile(memory, peer, &now));
    if (drive->trapped_warps != trapped || !stands_as_before(now, peer))
        note_moved_peer(job, peer->index);
    if (drive->outcome == TS_BREAKPOINT || drive->outcome == TS_FAULT) {
        job->tile_run->has_stopped_in_peer = true;
        job->tile_run->stopped_peer = peer->index;
    }
    return NULL;
}

static ts_error run_peers_if_needed(pending_run *job, ts_arena *memory) {
    const ts_tile_run *tile_run = job->tile_run;
    cuda_drive *drive = &job->drive;
    const ts_tile *tile;
    if (tile_run->tile->launch->cluster_tiles == 1 || drive->outcome != TS_REACHED ||
        !drive->any_waiting || drive->has_advanced)
        return NULL;
    TS_TRY(cuda_reread_tile(memory, tile_run->tile, &tile));
    if (!tile || !cuda_stall_of(drive, tile).may_need_peers)
        return NULL;
    TS_TRY(find_peers(job));
    TS_EACH (goal, tile_run->goals)
        TS_TRY(cuda_change_trap(&drive->traps, *goal, trap_for_peers(job, *goal)));
    TS_EACH (peer, job->peers)
        if (drive->outcome == TS_REACHED)
            TS_TRY(run_peer(job, memory, *peer));
    TS_EACH (goal, tile_run->goals)
        TS_TRY(cuda_change_trap(&drive->traps, *goal, CUDA_HALT));
    return NULL;
}

static ts_error note_stall(pending_run *job, const ts_tile *tile) {
    TS_TRY(cuda_reread_tile(ts_scratch, tile, &tile));
    if (tile)
        *TS_PUSH(job->memory, job->stalled) =
            (cuda_stalled_tile){tile->index, cuda_stall_of(&job->drive, tile)};
    return NULL;
}

static ts_error note_stalls(pending_run *job) {
    TS_TRY(note_stall(job, job->tile_run->tile));
    if (!job->stalled.count || !job->stalled.items->stall.may_need_peers)
        return NULL;
    TS_EACH (peer, job->peers) {
        job->peer = *peer;
        TS_TRY(note_stall(job, *peer));
    }
    return NULL;
}

static void show_progress(pending_run *job) {
    if (!job->drive.guards.uses_checkpoints || ts_now() - job->last_notice < NOTICE_SECONDS)
        return;
    ts_error error = ts_host->notice("[The tile is still on its way. Ctrl-C stops.]");
    if (ts_has_kind(error, TS_ERROR_INTERRUPTED))
        job->drive.outcome = TS_INTERRUPTED;
    job->last_notice = ts_now();
}

static ts_error make_run(pending_run *job) {
    const ts_tile_run *tile_run = job->tile_run;
    cuda_drive *drive = &job->drive;
    drive->traps = cuda_no_traps(drive->control, tile_run->tile->launch->id.device);
    TS_ON_EXIT(cuda_lift_all, &drive->traps);
    cuda_recall_barrier_arrivals(drive->control, true);
    TS_TRY(cuda_survey_tile(&drive->guards, tile_run->tile));
    // Beside checkpoints, whose traps come and go, each goal has a trap of its own.
    uint64_t until =
        tile_run->goals.count && !drive->guards.uses_checkpoints ? *tile_run->goals.items : 0;
    if (cuda_safe_trap_place(drive->traps.memory, &drive->traps.jumps, until) != until)
        until = 0;
    TS_EACH (breakpoint, tile_run->breakpoints)
        if (!ts_addresses_have(&tile_run->goals, *breakpoint) && cuda_function_at(*breakpoint))
            TS_TRY(cuda_plant(&drive->traps, *breakpoint, CUDA_USER));
    TS_EACH (goal, tile_run->goals)
        if (*goal != until)
            TS_TRY(cuda_plant_safely(&drive->traps, *goal, CUDA_HALT));
    TS_TRY(guard_entries(&drive->traps, tile_run->tile));
    TS_TRY(cuda_note_departures(drive, tile_run->tile, &tile_run->departures));
    TS_TRY(cuda_guard_loops(drive, tile_run->tile));
    ts_arena *memory = ts_arena_child(ts_scratch);
    do {
        show_progress(job);
        TS_TRY(cuda_drive_sm(drive, tile_run->tile->sm, until));
        TS_TRY(run_peers_if_needed(job, memory));
        ts_arena_clear(memory);
    } while (cuda_drive_again(drive));
    cuda_keep_barrier_arrivals(drive->control);
    if (drive->outcome == TS_NO_PROGRESS && drive->guards.uses_checkpoints)
        TS_TRY(note_stalls(job));
    return note_arrivals(drive->control, tile_run, &drive->traps, until);
}

void cuda_make_pending_run(cuda_control *control) {
    static const ts_error_info OUT_OF_MEMORY = {
        TS_ERROR_OTHER, "Tilescope ran out of memory while the tile was running."};
    pending_run *job = control->tile_run;
    if (job->has_run)
        return;
    job->has_run = true;
    job->error = &OUT_OF_MEMORY; // Unless the next assignment to it is reached.
    job->drive.control = control;
    control->arrivals.warps = 0;
    job->error = ts_keep_error(job->memory, make_run(job));
}

// cuda-gdb answers any step after a fault by killing the program.
static ts_error require_no_fault(uint32_t device) {
    uint32_t count = 0;
    CUDA_TRY(cuda.sm_count(device, &count), "count the SMs");
    for (uint32_t sm = 0; sm < count; sm++) {
        bool has_faulted = false;
        TS_TRY(cuda_sm_has_faulted(device, sm, &has_faulted));
        if (has_faulted)
            return ts_errorf(
                "The GPU has had a fault, so no tile can run on. `tile triage` explains it.");
    }
    return NULL;
}

// The step may have ended the process, and its control state with it.
static void end_pending_run(void *unused) {
    (void)unused;
    cuda_control *control = cuda_this_control();
    control->tile_run = NULL;
    cuda_dismiss_hits(control);
}

static ts_error step_with(pending_run *job) {
    cuda_this_control()->tile_run = job;
    TS_ON_EXIT(end_pending_run, NULL);
    // After a launch has ended, cuda-gdb spends a step on noticing that, and calls no driver.
    for (int attempt = 0; attempt < 2 && !job->has_run; attempt++)
        TS_TRY(ts_host->step_quietly());
    return NULL;
}

ts_error cuda_run_tile(ts_tile_run *tile_run) {
    const ts_tile *tile = tile_run->tile;
    TS_TRY(require_no_fault(tile->launch->id.device));
    pending_run job = {.tile_run = tile_run,
                       .memory = ts_scratch,
                       .last_notice = ts_now(),
                       .drive = {.wants = is_on_its_way,
                                 .context = &job,
                                 .timeout_seconds = tile_run->timeout_seconds,
                                 .is_users = true,
                                 .guards = {.follows_pipelines = true, .follows_clusters = true}}};
    tile_run->has_stopped_in_peer = false;
    const ts_mask *candidates = ts_mask_empty(&tile->active) ? &tile->live : &tile->active;
    ts_slot slot = ts_thread_slot(tile, ts_mask_from(candidates, 0));
    TS_TRY(ts_host->focus(&slot));
    ts_error error = step_with(&job);
    TS_TRY(job.error);
    if (!job.has_run)
        return error ?: ts_errorf("cuda-gdb did not step the tile. Try the command again.");
    tile_run->outcome = job.drive.outcome;
    if (tile_run->outcome == TS_NO_PROGRESS)
        tile_run->explanation =
            cuda_explain_stall(&job.drive, tile_run, job.stalled.items, job.stalled.count);
    tile_run->stopped_threads = job.drive.stopped_threads;
    return NULL;
}

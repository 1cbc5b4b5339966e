// The warps move inside an instruction step of cuda-gdb's own, so that it refreshes its frames and
// registers afterwards. The command leaves the run in the control state and asks for that step. The
// wrapped step, which is a nested entry with a stop of its own, makes the run instead of stepping.
#include "targets/cuda/control/tile_run.h"

#include "model/names.h"
#include "targets/cuda/control/drive.h"
#include "targets/cuda/control/hits.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

// Each costs 0.4 ms, and a library can hold thousands of kernels.
enum { MOST_KERNELS_GUARDED = 64 };

typedef struct cuda_pending_run {
    ts_tile_run *tile_run;
    cuda_drive drive;
    ts_arena *memory; // The command's, which outlasts the wrapper's.
    ts_error error;
    bool has_run;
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
    return is_running_tile(drive->context, tile) && !has_arrived(drive->context, tile, warp);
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

static ts_error make_run(pending_run *job) {
    const ts_tile_run *tile_run = job->tile_run;
    cuda_drive *drive = &job->drive;
    drive->traps = cuda_no_traps(drive->control, tile_run->tile->launch->id.device);
    TS_ON_EXIT(cuda_lift_all, &drive->traps);
    uint64_t until = tile_run->goals.count ? *tile_run->goals.items : 0;
    TS_EACH (breakpoint, tile_run->breakpoints)
        if (!ts_addresses_have(&tile_run->goals, *breakpoint) && cuda_function_at(*breakpoint))
            TS_TRY(cuda_plant(&drive->traps, *breakpoint, CUDA_USER));
    TS_EACH (goal, tile_run->goals)
        if (*goal != until)
            TS_TRY(cuda_plant(&drive->traps, *goal, CUDA_HALT));
    TS_TRY(guard_entries(&drive->traps, tile_run->tile));
    TS_TRY(cuda_note_departures(drive, tile_run->tile, &tile_run->departures));
    TS_TRY(cuda_guard_loops(drive, tile_run->tile));
    do
        TS_TRY(cuda_drive_sm(drive, tile_run->tile->sm, until));
    while (cuda_drive_again(drive));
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

static const char *explain_stall(const pending_run *job) {
    const cuda_drive *drive = &job->drive;
    ts_frames place;
    uint64_t barrier = cuda_barrier_behind(drive->waiting_pc);
    bool in_loop = !barrier && cuda_instruction_at(drive->waiting_pc).kind == CUDA_BRANCH;
    if (ts_symbols->describe(barrier ?: drive->waiting_pc, &place))
        return NULL;
    const char *line = ts_line_text(place.items);
    if (drive->loop_seconds)
        return ts_format(
            "After %g s it is still busy in the loop at %s, which may never end. Repeat "
            "the command to go on, or allow more time with --timeout.",
            drive->loop_seconds, line);
    if (drive->timed_out)
        return ts_format(
            "After %g s it is still in the loop at %s, which may be waiting for a tile "
            "that stands still. Run that tile first, or allow more time with --timeout.",
            drive->timeout_seconds, line);
    if (in_loop)
        return ts_format("It spins at %s, waiting for something that stands still. Run the other "
                         "tile first, or `continue`.",
                         line);
    if (job->tile_run->tile->launch->cluster_tiles > 1 &&
        cuda_instruction_at(barrier).kind != CUDA_BARRIER)
        return ts_format(
            "It waits at %s for the other tiles of its cluster, which stand still. Run "
            "each of them to the same place, then repeat this command.",
            line);
    return ts_format("Some threads wait at %s. The others will not come, or have passed while "
                     "these stood still, and then only `continue` can move these.",
                     line);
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
                       .drive = {.wants = is_on_its_way,
                                 .context = tile_run,
                                 .timeout_seconds = tile_run->timeout_seconds,
                                 .is_users = true}};
    const ts_mask *candidates = ts_mask_empty(&tile->active) ? &tile->live : &tile->active;
    ts_slot slot = ts_thread_slot(tile, ts_mask_from(candidates, 0));
    TS_TRY(ts_host->focus(&slot));
    ts_error error = step_with(&job);
    TS_TRY(job.error);
    if (!job.has_run)
        return error ?: ts_errorf("cuda-gdb did not step the tile. Try the command again.");
    tile_run->outcome = job.drive.outcome;
    if (tile_run->outcome == TS_NO_PROGRESS)
        tile_run->explanation = explain_stall(&job);
    tile_run->stopped_threads = job.drive.stopped_threads;
    return NULL;
}

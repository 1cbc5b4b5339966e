// No breakpoint can hold a warp for long, so the device stays suspended, and the warps that are not
// frozen are run SM by SM. cuda-gdb, which believes the device resumed, is then given the event for
// a breakpoint or a fault, or else is interrupted because only frozen work is left.
//
// There is a shortcut when a tile run has just brought all the frozen warps to their places, since
// a trap under such a warp holds it for one resumption: the queue is drained through one SM, the
// other warps are run to their last instruction, and that one resumption ends them all.
#include "targets/cuda/control/freeze.h"

#include "base/system.h"
#include "base/text.h"
#include "targets/cuda/control/drive.h"
#include "targets/cuda/control/events.h"
#include "targets/cuda/control/frozen_warps.h"
#include "targets/cuda/control/held_warps.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

// The host gets this long to reach a stop of its own before it is taken to be waiting for the GPU.
static const double HOST_GRACE_SECONDS = 0.2;
static const double TIMEOUT_SECONDS = 2, PROGRESS_SECONDS = 1, SETTLE_SECONDS = 2;

typedef struct {
    cuda_control *control;
    cuda_drive drive;
    uint32_t sm_count;
    ts_tiles tiles; // When the run began.
    double last_notice;
} resumption;

static bool should_run(const cuda_drive *drive, const ts_tile *tile, uint32_t warp) {
    return !cuda_warp_is_frozen(drive->control, tile, warp);
}

static ts_error read_device(resumption *job) {
    uint32_t device = job->drive.traps.device;
    job->tiles = (ts_tiles){0};
    CUDA_TRY(cuda.sm_count(device, &job->sm_count), "count the SMs");
    for (uint32_t sm = 0; sm < job->sm_count; sm++) {
        ts_tiles tiles;
        TS_TRY(cuda_read_sm(ts_scratch, device, sm, &tiles));
        TS_EACH (tile, tiles)
            *TS_PUSH(ts_scratch, job->tiles) = *tile;
    }
    cuda_sort_tiles(&job->tiles);
    return NULL;
}

static bool begins_launch(const resumption *job, const ts_tile **tile) {
    return tile == job->tiles.items || !ts_same_launch(tile[-1]->launch->id, tile[0]->launch->id);
}

static bool has_frozen_work(const resumption *job) {
    TS_EACH (tile, job->tiles) {
        CUDA_EACH_WARP (warp, *tile)
            if (cuda_warp_is_frozen(job->control, *tile, warp))
                return true;
        if (begins_launch(job, tile) && job->control->frozen_set->reaches_queue((*tile)->launch))
            return true;
    }
    return false;
}

static void show_progress(resumption *job, uint32_t done) {
    if (ts_now() - job->last_notice < PROGRESS_SECONDS)
        return;
    const char *line =
        ts_format("[Running the tiles that are not frozen: SM %u of %u. Ctrl-C stops.]", done + 1,
                  job->sm_count);
    if (ts_has_kind(ts_host->notice(line), TS_ERROR_INTERRUPTED))
        job->drive.outcome = TS_INTERRUPTED;
    job->last_notice = ts_now();
}

static ts_error drive_each_sm(resumption *job) {
    uint32_t *sm = &job->control->next_sm;
    for (uint32_t done = 0; done < job->sm_count && job->drive.outcome == TS_REACHED; done++) {
        show_progress(job, done);
        *sm %= job->sm_count;
        TS_TRY(cuda_drive_sm(&job->drive, *sm, 0));
        *sm += job->drive.outcome == TS_REACHED;
    }
    return NULL;
}

static bool has_just_arrived(const cuda_control *control, const ts_tile *tile, uint32_t warp) {
    return ts_same_launch(control->arrivals.launch, tile->launch->id) &&
           control->arrivals.tile == tile->index && control->arrivals.warps >> warp & 1;
}

// Running an SM's warps to their end costs the driver five times what running them to their last
// instruction does. From there one real resumption ends them all, and it is safe when a breakpoint
// will hold every frozen warp. Returns an SM without frozen warps, or the count of SMs.
static uint32_t sm_for_shortcut(const resumption *job) {
    const ts_launch *launch = job->tiles.items[0]->launch;
    bool *has_frozen = TS_NEW(ts_scratch, bool, job->sm_count);
    if (cuda_inserted_on(&job->control->inserted, job->drive.traps.device).count ||
        job->drive.traps.planted.count || launch->cluster_tiles > 1 ||
        !cuda_last_exit(launch->entry))
        return job->sm_count;
    TS_EACH (tile, job->tiles)
        CUDA_EACH_WARP (warp, *tile) {
            bool frozen = cuda_warp_is_frozen(job->control, *tile, warp);
            has_frozen[(*tile)->sm] |= frozen;
            if (!ts_same_launch((*tile)->launch->id, launch->id) ||
                (frozen && !has_just_arrived(job->control, *tile, warp)) ||
                (frozen && cuda_warp_pc(*tile, warp) == cuda_last_exit(launch->entry)))
                return job->sm_count;
        }
    TS_EACH (tile, job->tiles)
        if (!has_frozen[(*tile)->sm])
            return (*tile)->sm;
    return job->sm_count;
}

// The frozen warps hit their breakpoints at once, and the driver suspends the device again.
static ts_error resume_once(resumption *job) {
    cuda_traps anchors = cuda_no_traps(job->control, job->drive.traps.device);
    TS_ON_EXIT(cuda_lift_all, &anchors);
    TS_EACH (tile, job->tiles)
        CUDA_EACH_WARP (warp, *tile)
            if (cuda_warp_is_frozen(job->control, *tile, warp))
                TS_TRY(cuda_plant(&anchors, cuda_warp_pc(*tile, warp), CUDA_HALT));
    if (cuda.resume_device(anchors.device))
        return NULL; // The usual pass does the work instead.
    cuda_result result = cuda.suspend_device(anchors.device);
    if (result && result != CUDA_ALREADY_SUSPENDED)
        result = cuda.suspend_device(anchors.device);
    // The driver tells of the stop only if it has seen the trap before it is asked to suspend.
    if (result == CUDA_ALREADY_SUSPENDED)
        cuda_discard_stop_event(SETTLE_SECONDS);
    return NULL;
}

// One call for each SM, with no look at the result: what it leaves undone, the usual pass finishes.
static ts_error run_to_exit(resumption *job, uint32_t sm, uint64_t exit) {
    uint32_t device = job->drive.traps.device;
    uint64_t warps = 0;
    TS_EACH (tile, job->tiles)
        CUDA_EACH_WARP (warp, *tile)
            if ((*tile)->sm == sm && !cuda_warp_is_frozen(job->control, *tile, warp))
                warps |= 1ULL << (*tile)->warps[warp]->slot;
    if (warps)
        (void)cuda.resume_until(device, sm, warps, exit);
    bool has_faulted = false;
    TS_TRY(cuda_sm_has_faulted(device, sm, &has_faulted));
    if (has_faulted)
        job->drive.outcome = TS_FAULT;
    else if (cuda_interrupted(&job->control->program))
        job->drive.outcome = TS_INTERRUPTED;
    return NULL;
}

static ts_error take_shortcut(resumption *job, uint32_t spare_sm) {
    // The queued tiles all flow through the first SM that is emptied.
    TS_TRY(cuda_drive_sm(&job->drive, spare_sm, 0));
    uint64_t exit = cuda_last_exit(job->tiles.items[0]->launch->entry);
    for (uint32_t sm = 0; sm < job->sm_count && job->drive.outcome == TS_REACHED; sm++) {
        show_progress(job, sm);
        if (sm != spare_sm)
            TS_TRY(run_to_exit(job, sm, exit));
    }
    return job->drive.outcome == TS_REACHED ? resume_once(job) : NULL;
}

static ts_error run_others(resumption *job) {
    TS_ON_EXIT(cuda_lift_all, &job->drive.traps);
    cuda_recall_barrier_arrivals(job->control, false);
    TS_TRY(cuda_plant(&job->drive.traps, job->control->refusal.unmuted, CUDA_USER));
    TS_EACH (tile, job->tiles)
        if (begins_launch(job, tile))
            TS_TRY(cuda_guard_queue(job->control, &job->drive.traps, *tile));
    uint32_t spare_sm = sm_for_shortcut(job);
    TS_EACH (tile, job->tiles)
        TS_TRY(cuda_guard_loops(&job->drive, *tile));
    if (spare_sm < job->sm_count)
        TS_TRY(take_shortcut(job, spare_sm));
    do
        TS_TRY(drive_each_sm(job));
    while (cuda_drive_again(&job->drive));
    return NULL;
}

void cuda_hand_back_frozen(cuda_control *control, uint32_t device, ts_outcome outcome) {
    if (outcome == TS_BREAKPOINT || outcome == TS_FAULT) {
        cuda_report_stop(control, device, outcome == TS_FAULT);
    } else if (outcome == TS_INTERRUPTED) {
        cuda_interrupt_soon(&control->program);
    } else {
        control->timer_explanation =
            outcome == TS_NO_PROGRESS
                ? "Only frozen work is left on the GPU, and threads that seem to wait for it. Use "
                  "`tile thaw all`, then `continue`."
                : "Only frozen work is left on the GPU. Use `tile thaw all`, then `continue`.";
        cuda_interrupt_later(&control->program, HOST_GRACE_SECONDS);
    }
}

bool cuda_resume_around_frozen(cuda_control *control, uint32_t device) {
    resumption job = {.control = control,
                      .drive = {.control = control,
                                .traps = cuda_no_traps(control, device),
                                .wants = should_run,
                                .guards.follows_pipelines = true,
                                .timeout_seconds = TIMEOUT_SECONDS},
                      .last_notice = ts_now()};
    ts_error error = read_device(&job);
    if (!error && !has_frozen_work(&job))
        return false;
    error = error ?: run_others(&job);
    if (error)
        cuda_explain_next_stop(control, error->message);
    cuda_hand_back_frozen(control, device, error ? TS_INTERRUPTED : job.drive.outcome);
    return true;
}

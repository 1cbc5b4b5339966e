// Finds what keeps tiles from ending, from one stop.
//
// Spinning is always reported. Waiting at a barrier is normal, so it is reported only if no warp of
// the tile is still at work, and then two or more waiting groups that make up the whole tile are a
// divergent barrier.
//
// Two causes show only in a whole launch, so each launch keeps a tally: every resident tile polls
// memory while other tiles cannot begin, or every one waits at the barrier of a cluster or a grid.
#include "engine/cluster_waits.h"
#include "engine/mbarrier_waits.h"
#include "model/cuda_headers.h"
#include "model/names.h"
#include "tilescope/session.h"

#include <string.h>

static bool is_cluster_barrier(const ts_blocked_tile *blocked, const ts_wait *wait) {
    return wait->spans_tiles && blocked->tile->launch->cluster_tiles > 1;
}

static ts_finding barrier_finding(const ts_hang_search *job, const ts_blocked_tile *blocked,
                                  const ts_blocked_group *group) {
    bool is_cluster = is_cluster_barrier(blocked, group->wait);
    ts_finding finding =
        ts_finding_at(job, blocked, is_cluster ? "cluster-wait" : "barrier-wait", group);
    finding.barrier = group->wait;
    finding.arrived = finding.threads;
    if (is_cluster)
        *TS_PUSH(ts_scratch, finding.waiters) = (ts_waiters){finding.threads, finding.frames};
    return finding;
}

static ts_error report_wait(ts_hang_search *job, const ts_blocked_tile *blocked,
                            const ts_blocked_group *group) {
    const ts_wait *wait = group->wait;
    ts_finding finding = barrier_finding(job, blocked, group);
    ts_mask arrived = {0};
    TS_EACH (other, blocked->groups)
        if (ts_same_barrier(wait, other->wait))
            arrived = ts_mask_or(&arrived, &other->threads);
    const char *others;
    bool is_held_up;
    TS_TRY(ts_describe_others(blocked, &arrived, &others));
    TS_TRY(ts_is_held_up(job, blocked, group, &is_held_up));
    finding.is_certain = true;
    finding.role = is_held_up || wait->spans_tiles ? TS_EFFECT : TS_CAUSE;
    finding.arrived = ts_mask_count(&arrived);
    finding.message = ts_format(
        "At %s, %s %s at %s%s.%s", ts_line_text(&group->place),
        ts_who(blocked->tile, &group->threads), ts_verb(&group->threads, "wait", "waits"),
        ts_barrier_name(wait),
        wait->is_known ? ts_format(", which expects %u and has %u", wait->expected, finding.arrived)
                       : "",
        others);
    finding.next = ts_format("tile source %s", ts_tile_options(job->grid_state, blocked->tile));
    ts_add_finding(job->triage, finding);
    return NULL;
}

// Cooperative groups have one thread of each tile poll for a grid's sync().
static bool is_in_grid_sync(const ts_blocked_group *group) {
    TS_EACH (frame, group->frames)
        if (group->spin.kind == TS_SPIN_MEMORY && frame->function && frame->file &&
            strstr(frame->function, "sync_grids") && ts_is_cuda_header(frame->file))
            return true;
    return false;
}

static void report_grid_sync(const ts_hang_search *job, const ts_blocked_tile *blocked,
                             const ts_blocked_group *group) {
    ts_finding finding = ts_finding_at(job, blocked, "polling-loop", group);
    finding.role = TS_EFFECT;
    finding.message = ts_format(
        "In %s, %s %s in the grid's sync() for the other tiles. If that lasts, look for a tile "
        "that has exited without it, or that is held up elsewhere.",
        ts_place_text(&group->place), ts_who(blocked->tile, &group->threads),
        ts_verb(&group->threads, "wait", "waits"));
    finding.next = "tile list";
    ts_add_finding(job->triage, finding);
}

static void report_spin(const ts_hang_search *job, const ts_blocked_tile *blocked,
                        const ts_blocked_group *group) {
    static const char *const spin_texts[] = {[TS_SPIN_MEMORY] = "a loop that only polls memory",
                                             [TS_SPIN_CLOCK] = "a loop that only watches the clock",
                                             [TS_SPIN_ENDLESS] = "a loop that has no way out"};
    ts_finding finding = ts_finding_at(job, blocked, "polling-loop", group);
    finding.is_certain = group->spin.kind == TS_SPIN_ENDLESS;
    // Time passes by itself, as in a watchdog.
    bool is_timer = group->spin.kind == TS_SPIN_CLOCK && blocked->groups.count == 1;
    finding.role = finding.is_certain ? TS_CAUSE : is_timer ? TS_MAY_BE_NORMAL : TS_UNEXPLAINED;
    finding.message =
        ts_format("In %s, %s %s in %s.%s", ts_place_text(&group->place),
                  ts_who(blocked->tile, &group->threads), ts_verb(&group->threads, "are", "is"),
                  spin_texts[group->spin.kind],
                  finding.is_certain ? ""
                  : is_timer         ? " That ends by itself, unless its time limit is wrong."
                                     : " If nothing else will end that wait, this is the hang.");
    ts_add_finding(job->triage, finding);
}

static void report_loop(const ts_hang_search *job, const ts_blocked_tile *blocked,
                        const ts_blocked_group *group) {
    const ts_loop *loop = group->loop;
    ts_finding finding =
        ts_finding_at(job, blocked, loop->test ? "endless-loop" : "polling-loop", group);
    // A function that it calls could end the thread.
    finding.is_certain = !loop->test && !loop->calls;
    finding.message = ts_format(
        "In %s, %s %s in a loop %s", ts_place_text(&group->place),
        ts_who(blocked->tile, &group->threads), ts_verb(&group->threads, "are", "is"),
        loop->test ? "whose exit test nothing in the loop changes. A thread that goes round it "
                     "once will go round for ever."
                   : "that has no way out.");
    ts_add_finding(job->triage, finding);
}

static void report_split(const ts_hang_search *job, const ts_blocked_tile *blocked) {
    ts_text barriers = {0};
    const ts_blocked_group *smallest = NULL;
    bool is_split = false;
    TS_EACH (group, blocked->groups) {
        if (!group->wait)
            continue;
        ts_addf(&barriers, "%s%u at %s", smallest ? ", " : "", ts_mask_count(&group->threads),
                ts_line_text(&group->place));
        is_split |= smallest && smallest->wait != group->wait;
        if (!smallest || ts_mask_count(&group->threads) < ts_mask_count(&smallest->threads))
            smallest = group;
    }
    // Threads that spin or are frozen may be all that the groups wait for.
    ts_mask others = ts_mask_without(&blocked->tile->live, &blocked->waiting);
    if (!is_split || !ts_mask_empty(&others))
        return;
    ts_finding finding = ts_finding_at(job, blocked, "divergent-sync", smallest);
    finding.message =
        ts_format("The threads are split between barriers (%s), and each group waits for "
                  "the other. They probably took different branches, or disagree on a "
                  "barrier's id or count.",
                  barriers.data);
    ts_add_finding(job->triage, finding);
}

// A tile at the barrier of a cluster or a grid waits for other tiles.
static bool only_waits_for_tiles(const ts_blocked_tile *blocked) {
    TS_EACH (group, blocked->groups)
        if (!group->wait || !group->wait->spans_tiles)
            return false;
    return blocked->groups.count && !blocked->works;
}

// Threads at the cluster barrier wait for the rest of their own tile too, and the finding about
// those tells of them, unless it is that of a loop.
static bool is_told_elsewhere(const ts_blocked_tile *blocked, const ts_blocked_group *group) {
    TS_EACH (other, blocked->groups)
        if (is_cluster_barrier(blocked, group->wait) &&
            (other->mbarrier || (other->wait && !other->wait->spans_tiles)))
            return true;
    return false;
}

// What one launch's tiles have in common.
typedef struct {
    uint64_t polling, spanning;
    ts_finding first_poll, first_span;
} tally;

static ts_error report_waiting_tile(const ts_hang_search *job, const ts_blocked_tile *blocked,
                                    tally *launch) {
    const ts_blocked_group *first = blocked->groups.items;
    ts_mask others = ts_mask_without(&blocked->tile->live, &blocked->waiting);
    bool is_explained = false;
    if (is_cluster_barrier(blocked, first->wait) && ts_mask_empty(&others))
        TS_TRY(ts_report_cluster_wait(job, blocked, &is_explained));
    if (!is_explained && !launch->spanning++)
        launch->first_span = barrier_finding(job, blocked, first);
    return NULL;
}

static ts_error report_tile(ts_hang_search *job, const ts_blocked_tile *blocked, tally *launch) {
    bool is_stuck = !blocked->works, polls = false;
    TS_EACH (each, blocked->loops)
        report_loop(job, blocked, each);
    if (only_waits_for_tiles(blocked))
        return report_waiting_tile(job, blocked, launch);
    TS_EACH (group, blocked->groups) {
        if (group->wait && is_stuck && !is_told_elsewhere(blocked, group))
            TS_TRY(report_wait(job, blocked, group));
        // Its launch was cooperative, so all its tiles had room.
        if (is_in_grid_sync(group)) {
            report_grid_sync(job, blocked, group);
            continue;
        }
        if (group->spin.kind && !group->mbarrier)
            report_spin(job, blocked, group);
        if (is_stuck && group->spin.kind == TS_SPIN_MEMORY && !polls && !launch->polling++)
            launch->first_poll = ts_finding_at(job, blocked, "grid-barrier", group);
        polls |= group->spin.kind == TS_SPIN_MEMORY;
    }
    if (is_stuck)
        report_split(job, blocked);
    return NULL;
}

static void add_for_all_tiles(const ts_hang_search *job, ts_finding finding) {
    const ts_launch *launch = finding.tile->launch;
    finding.next = "tile list";
    TS_EACH (pick, job->grid_state->selection.picks)
        if (pick->tile->launch == launch) {
            finding.tile = pick->tile;
            ts_add_finding(job->triage, finding);
        }
}

static ts_error report_residency(const ts_hang_search *job, const ts_absent *absent,
                                 tally *counts) {
    const ts_launch *launch = absent->sample->launch;
    uint64_t total = ts_volume(launch->grid);
    // No tile gets past a barrier for the whole grid, so none can have exited.
    if (!counts->polling || !absent->unknown_tiles ||
        counts->polling + absent->unknown_tiles != total || !ts_target->queue_of)
        return NULL;
    ts_queue queue;
    TS_TRY(ts_target->queue_of(launch, &queue));
    if (queue == TS_QUEUE_EMPTY)
        return NULL;
    counts->first_poll.message = ts_format(
        "Only %lu of the %lu tiles are resident, and every one of them polls memory at %s. %s that "
        "is a barrier for the whole grid, it is the likely cause: the rest cannot begin until "
        "these exit. Then launch at most %s, or use cudaLaunchCooperativeKernel, which checks that "
        "they fit.",
        counts->polling, total, ts_line_text(&counts->first_poll.place),
        queue == TS_QUEUE_WAITS ? "The rest have not begun. If"
                                : "If the rest have not run yet, and",
        ts_plural(counts->polling, "tile"));
    add_for_all_tiles(job, counts->first_poll);
    return NULL;
}

static ts_error report_spanning(const ts_hang_search *job, tally *counts) {
    ts_finding *finding = &counts->first_span;
    ts_tiles tiles;
    uint64_t resident = 0;
    if (!finding->tile)
        return NULL;
    TS_TRY(ts_target->tiles(&tiles));
    TS_EACH (tile, tiles)
        resident += (*tile)->launch == finding->tile->launch;
    if (counts->spanning < resident) {
        *TS_PUSH(ts_scratch, job->triage->notes) =
            ts_format("In %s, all threads wait for other tiles at %s. Whether those will arrive "
                      "was not judged.",
                      ts_plural(counts->spanning, "tile"), ts_barrier_name(finding->barrier));
        return NULL;
    }
    finding->message = ts_format("Every resident tile waits at %s, the first of them at %s. Unless "
                                 "it has only just opened, no tile is left to arrive.",
                                 ts_barrier_name(finding->barrier), ts_line_text(&finding->place));
    add_for_all_tiles(job, *finding);
    return NULL;
}

ts_error ts_find_hangs(const ts_grid_state *grid_state, ts_triage *triage) {
    ts_hang_search job = {grid_state, triage};
    tally *launches = TS_NEW(ts_scratch, tally, grid_state->kernels.count);
    uint64_t merely_waiting = 0;
    size_t earlier = triage->findings.count;
    TS_TRY(ts_find_blocked(&job));
    TS_TRY(ts_report_mbarriers(&job));
    TS_EACH (blocked, job.tiles) {
        size_t kernel = ts_kernel_of(grid_state, blocked->tile->launch) - grid_state->kernels.items;
        TS_TRY(report_tile(&job, blocked, &launches[kernel]));
        merely_waiting +=
            blocked->works && !ts_mask_empty(&blocked->waiting) && !blocked->loops.count;
    }
    TS_EACH (absent, grid_state->selection.launches) {
        tally *counts = &launches[absent - grid_state->selection.launches.items];
        TS_TRY(report_residency(&job, absent, counts));
        TS_TRY(report_spanning(&job, counts));
    }
    TS_TRY(ts_finish_hangs(triage, earlier));
    if (job.unreadable_threads)
        ts_add_unmade_check(triage,
                            ts_format("Barriers and loops cannot be examined where %s stand%s. %s",
                                      ts_plural(job.unreadable_threads, "thread"),
                                      job.unreadable_threads == 1 ? "s" : "", job.why_unreadable),
                            "tile threads");
    triage->checked[TS_CHECK_BARRIERS] = triage->checked[TS_CHECK_LOOPS] =
        !job.unreadable_threads && ts_count_selection(&grid_state->selection).live;
    if (merely_waiting)
        *TS_PUSH(ts_scratch, triage->notes) = ts_format(
            "In %s, some threads wait at a barrier for others that are still at work. That is "
            "normal, unless `tile threads` shows them in the same loop after you continue and stop "
            "again.",
            ts_plural(merely_waiting, "tile"));
    return NULL;
}

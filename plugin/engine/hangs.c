// Finds what keeps tiles from ending, from one stop.
//
// For each tile, the target says which threads wait at which barriers, and the code around each
// call stack says which threads spin: in a loop that only polls, or whose exit test nothing in the
// loop changes. Threads that are blocked in one way at one line form a blocked group. Spinning is
// always reported. Waiting is normal, so it is reported only if no warp of the tile is still at
// work, and then two or more waiting groups that make up the whole tile are a divergent barrier.
//
// Two causes show only in a whole launch, so each launch keeps a tally: every resident tile polls
// memory while other tiles cannot begin, or every one waits at the barrier of a cluster or a grid.
#include "engine/loops.h"
#include "engine/places.h"
#include "engine/triage.h"
#include "model/members.h"
#include "model/names.h"
#include "tilescope/session.h"

// Threads of one tile that are blocked in one way, at one line.
typedef struct {
    ts_mask threads;
    ts_frames frames;
    ts_frame place;
    ts_spin spin;
    const ts_wait *wait;
    const ts_loop *loop; // An endless one, in which the threads still work.
} blocked_group;

typedef struct {
    const ts_grid_state *grid_state;
    ts_triage *triage;
    ts_map spins; // By address.
    ts_loop_memo loop_memo;
    uint64_t unreadable_threads;
    const char *why_unreadable;
    // Of the tile in hand.
    const ts_tile *tile;
    TS_LIST(blocked_group) blocked_groups, loops;
    ts_mask waiting, spinning, frozen;
} hang_search;

static ts_error find_spin(hang_search *job, const ts_thread_group *thread_group, ts_spin *spin) {
    TS_EACH (frame, thread_group->frames) {
        void **known = ts_map_at(ts_scratch, &job->spins, &frame->pc, sizeof frame->pc);
        if (!*known) {
            TS_TRY(ts_target->spin_at(frame->pc, spin));
            *known = ts_copy(ts_scratch, spin, sizeof *spin);
        }
        *spin = *(const ts_spin *)*known;
        if (spin->kind)
            break;
    }
    return NULL;
}

static ts_error add_blocked_group(hang_search *job, blocked_group added, uint64_t pc) {
    TS_TRY(ts_frames_at(pc, &added.frames));
    TS_TRY(ts_users_place(&added.frames, &added.place));
    TS_EACH (known, job->blocked_groups)
        if (known->wait == added.wait && known->spin.kind == added.spin.kind &&
            ts_same_line(&known->place, &added.place)) {
            known->threads = ts_mask_or(&known->threads, &added.threads);
            return NULL;
        }
    *TS_PUSH(ts_scratch, job->blocked_groups) = added;
    return NULL;
}

static ts_error add_loop(hang_search *job, const ts_mask *threads, const ts_loop *loop) {
    TS_EACH (known, job->loops)
        if (known->loop->head == loop->head) {
            known->threads = ts_mask_or(&known->threads, threads);
            return NULL;
        }
    blocked_group *added = TS_PUSH(ts_scratch, job->loops);
    *added = (blocked_group){*threads, .loop = loop};
    TS_TRY(ts_frames_at(loop->test ?: loop->head, &added->frames));
    return ts_users_place(&added->frames, &added->place);
}

static ts_error add_thread_group(hang_search *job, const ts_thread_group *thread_group) {
    ts_loop_verdict loops;
    TS_TRY(ts_judge_loops(&job->loop_memo, &thread_group->frames, &loops));
    if (loops.unreadable) {
        job->unreadable_threads += ts_mask_count(&thread_group->threads);
        job->why_unreadable = loops.unreadable;
    }
    // A counted loop ends by itself, whatever it reads on the way.
    ts_spin spin = {0};
    if (thread_group->status < TS_BARRIER && !loops.only_counts)
        TS_TRY(find_spin(job, thread_group, &spin));
    if (loops.endless && (!spin.kind || spin.kind == TS_SPIN_ENDLESS))
        return add_loop(job, &thread_group->threads, loops.endless);
    if (!spin.kind)
        return NULL;
    job->spinning = ts_mask_or(&job->spinning, &thread_group->threads);
    return add_blocked_group(job, (blocked_group){thread_group->threads, .spin = spin}, spin.pc);
}

// Threads that loop for ever never reach a barrier outside their loop, so they count as spinning
// unless some of them wait at one inside it.
static void block_by_loops(hang_search *job) {
    TS_EACH (each, job->loops) {
        ts_mask inside = ts_mask_and(&each->threads, &job->waiting);
        if (!ts_mask_empty(&inside))
            continue;
        job->spinning = ts_mask_or(&job->spinning, &each->threads);
        *TS_PUSH(ts_scratch, job->blocked_groups) = *each;
    }
}

static ts_error gather(hang_search *job, const ts_thread_group *thread_group,
                       const ts_thread_group *end) {
    ts_waits waits;
    job->tile = thread_group->tile;
    job->blocked_groups.count = job->loops.count = 0;
    job->waiting = job->spinning = (ts_mask){0};
    job->frozen = ts_marks_of(ts_frozen(), job->tile->launch, job->tile->index);
    TS_TRY(ts_target->waits(ts_scratch, job->tile, &waits));
    TS_EACH (wait, waits) {
        job->waiting = ts_mask_or(&job->waiting, &wait->threads);
        TS_TRY(add_blocked_group(job, (blocked_group){wait->threads, .wait = wait}, wait->pc));
    }
    for (; thread_group < end; thread_group++)
        TS_TRY(add_thread_group(job, thread_group));
    block_by_loops(job);
    return NULL;
}

// Whether some warp is simply at work. The other threads of a spinning warp wait to rejoin it.
static bool has_running_warp(const hang_search *job) {
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)
        if (!job->spinning.warp[warp] &&
            job->tile->live.warp[warp] & ~job->waiting.warp[warp] & ~job->frozen.warp[warp])
            return true;
    return false;
}

static const char *who(const hang_search *job, const ts_mask *threads) {
    uint32_t count = ts_mask_count(threads);
    const char *members = ts_threads_text(threads, job->tile->launch->block);
    return count == 1 ? members
                      : ts_format("%u threads (%s)", count, ts_excerpt(ts_mask_text(threads)));
}

static const char *verb(const ts_mask *threads, const char *plural, const char *singular) {
    return ts_mask_count(threads) == 1 ? singular : plural;
}

static const char *barrier_name(const ts_wait *wait) {
    return wait->name       ? wait->name
           : wait->is_known ? ts_format("barrier %u", wait->id)
                            : "a barrier";
}

static bool same_barrier(const ts_wait *a, const ts_wait *b) {
    return a == b || (b && a->is_known && b->is_known && a->id == b->id);
}

static const char *describe_others(const hang_search *job, const ts_wait *wait) {
    ts_text text = {0};
    ts_mask rest = job->tile->live, whole = ts_mask_first(ts_volume(job->tile->launch->block));
    TS_EACH (other, job->blocked_groups) {
        rest = ts_mask_without(&rest, &other->threads);
        if (same_barrier(wait, other->wait))
            continue;
        ts_addf(&text, "; %s %s at %s", who(job, &other->threads),
                other->wait ? ts_format("%s at %s", verb(&other->threads, "wait", "waits"),
                                        barrier_name(other->wait))
                            : verb(&other->threads, "spin", "spins"),
                ts_line_text(&other->place));
    }
    ts_mask frozen = ts_mask_and(&rest, &job->frozen),
            exited = ts_mask_without(&whole, &job->tile->live);
    rest = ts_mask_without(&rest, &frozen);
    if (!ts_mask_empty(&frozen))
        ts_addf(&text, "; %s %s frozen", who(job, &frozen), verb(&frozen, "are", "is"));
    if (!ts_mask_empty(&rest))
        ts_addf(&text, "; %s %s behind spinning threads of the same warp", who(job, &rest),
                verb(&rest, "wait", "waits"));
    if (!ts_mask_empty(&exited))
        ts_addf(&text, "; %s %s exited", who(job, &exited), verb(&exited, "have", "has"));
    return text.length ? ts_format(" Of the others, %s.", text.data + 2) : "";
}

static ts_finding finding_at(const hang_search *job, const char *kind,
                             const blocked_group *blocked) {
    return (ts_finding){kind,
                        .kernel = ts_kernel_of(job->grid_state, job->tile->launch),
                        .tile = job->tile,
                        .frames = blocked->frames,
                        .place = blocked->place,
                        .threads = ts_mask_count(&blocked->threads),
                        .next = ts_format("tile focus %s --thread %u",
                                          ts_tile_options(job->grid_state, job->tile),
                                          ts_mask_from(&blocked->threads, 0))};
}

static void report_wait(const hang_search *job, const blocked_group *blocked) {
    const ts_wait *wait = blocked->wait;
    ts_finding finding = finding_at(job, "barrier-wait", blocked);
    finding.is_certain = true;
    finding.barrier = wait;
    TS_EACH (other, job->blocked_groups)
        finding.arrived += same_barrier(wait, other->wait) ? ts_mask_count(&other->threads) : 0;
    finding.message = ts_format(
        "At %s, %s %s at %s%s.%s", ts_line_text(&blocked->place), who(job, &blocked->threads),
        verb(&blocked->threads, "wait", "waits"), barrier_name(wait),
        wait->is_known ? ts_format(", which expects %u and has %u", wait->expected, finding.arrived)
                       : "",
        describe_others(job, wait));
    finding.next = ts_format("tile source %s", ts_tile_options(job->grid_state, job->tile));
    ts_add_finding(job->triage, finding);
}

// From the first thread whose registers still give the mbarrier's address.
static ts_error describe_mbarrier(const hang_search *job, const blocked_group *blocked,
                                  const char **counts) {
    TS_EACH_THREAD (thread, &blocked->threads) {
        uint32_t expected, arrived;
        ts_error error =
            ts_target->mbarrier_state(job->tile, thread, blocked->spin, &expected, &arrived);
        TS_TRY(ts_only_interruption(error));
        if (error)
            continue;
        *counts =
            ts_format(", which expects %s and has %u", ts_plural(expected, "arrival"), arrived);
        break;
    }
    return NULL;
}

static ts_error report_spin(const hang_search *job, const blocked_group *blocked) {
    static const char *const spin_texts[] = {[TS_SPIN_MEMORY] = "a loop that only polls memory",
                                             [TS_SPIN_CLOCK] = "a loop that only watches the clock",
                                             [TS_SPIN_MBARRIER] = "a wait for an mbarrier",
                                             [TS_SPIN_ENDLESS] = "a loop that has no way out"};
    bool on_mbarrier = blocked->spin.kind == TS_SPIN_MBARRIER;
    ts_finding finding = finding_at(job, on_mbarrier ? "mbarrier-wait" : "polling-loop", blocked);
    finding.is_certain = blocked->spin.kind == TS_SPIN_ENDLESS;
    const char *counts = "";
    if (on_mbarrier && ts_target->mbarrier_state)
        TS_TRY(describe_mbarrier(job, blocked, &counts));
    finding.message = ts_format(
        "In %s, %s %s in %s%s.%s", ts_place_text(&blocked->place), who(job, &blocked->threads),
        verb(&blocked->threads, "are", "is"), spin_texts[blocked->spin.kind], counts,
        finding.is_certain ? "" : " If nothing else will end that wait, this is the hang.");
    ts_add_finding(job->triage, finding);
    return NULL;
}

static void report_loop(const hang_search *job, const blocked_group *blocked) {
    const ts_loop *loop = blocked->loop;
    ts_finding finding = finding_at(job, loop->test ? "endless-loop" : "polling-loop", blocked);
    // A function that it calls could end the thread.
    finding.is_certain = !loop->test && !loop->calls;
    finding.message = ts_format(
        "In %s, %s %s in a loop %s", ts_place_text(&blocked->place), who(job, &blocked->threads),
        verb(&blocked->threads, "are", "is"),
        loop->test ? "whose exit test nothing in the loop changes. A thread that goes round it "
                     "once will go round for ever."
                   : "that has no way out.");
    ts_add_finding(job->triage, finding);
}

static void report_split(const hang_search *job) {
    ts_text barriers = {0};
    const blocked_group *smallest = NULL;
    size_t count = 0;
    TS_EACH (blocked, job->blocked_groups) {
        if (!blocked->wait)
            continue;
        ts_addf(&barriers, "%s%u at %s", count++ ? ", " : "", ts_mask_count(&blocked->threads),
                ts_line_text(&blocked->place));
        if (!smallest || ts_mask_count(&blocked->threads) < ts_mask_count(&smallest->threads))
            smallest = blocked;
    }
    // Threads that spin or are frozen may be all that the groups wait for.
    ts_mask others = ts_mask_without(&job->tile->live, &job->waiting);
    if (count < 2 || !ts_mask_empty(&others))
        return;
    ts_finding finding = finding_at(job, "divergent-sync", smallest);
    finding.message =
        ts_format("The threads are split between barriers (%s), and each group waits for "
                  "the other. They probably took different branches, or disagree on a "
                  "barrier's id or count.",
                  barriers.data);
    ts_add_finding(job->triage, finding);
}

// A tile at the barrier of a cluster or a grid waits for other tiles, so only its launch can tell.
static bool only_waits_for_cluster(const hang_search *job) {
    TS_EACH (blocked, job->blocked_groups)
        if (!blocked->wait || !blocked->wait->spans_tiles)
            return false;
    return job->blocked_groups.count;
}

// What one launch's tiles have in common.
typedef struct {
    uint64_t polling, spanning;
    ts_finding first_poll, first_span;
} tally;

static ts_error report_tile(hang_search *job, tally *launch, uint64_t *merely_waiting) {
    bool works = has_running_warp(job), spans = !works && only_waits_for_cluster(job);
    bool is_stuck = !works && !spans, polls = false;
    *merely_waiting += works && !ts_mask_empty(&job->waiting) && !job->loops.count;
    launch->spanning += spans;
    TS_EACH (each, job->loops)
        report_loop(job, each);
    TS_EACH (blocked, job->blocked_groups) {
        if (spans && !launch->first_span.tile) {
            launch->first_span = finding_at(job, "barrier-wait", blocked);
            launch->first_span.barrier = blocked->wait;
            launch->first_span.arrived = launch->first_span.threads;
        }
        if (blocked->wait && is_stuck)
            report_wait(job, blocked);
        if (blocked->spin.kind)
            TS_TRY(report_spin(job, blocked));
        if (is_stuck && blocked->spin.kind == TS_SPIN_MEMORY && !polls && !launch->polling++)
            launch->first_poll = finding_at(job, "grid-barrier", blocked);
        polls |= blocked->spin.kind == TS_SPIN_MEMORY;
    }
    if (is_stuck)
        report_split(job);
    return NULL;
}

static void add_for_all_tiles(const hang_search *job, ts_finding finding) {
    const ts_launch *launch = finding.tile->launch;
    finding.next = "tile list";
    TS_EACH (pick, job->grid_state->selection.picks)
        if (pick->tile->launch == launch) {
            finding.tile = pick->tile;
            ts_add_finding(job->triage, finding);
        }
}

static ts_error report_residency(const hang_search *job, const ts_absent *absent, tally *counts) {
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

static ts_error report_spanning(const hang_search *job, tally *counts) {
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
                      ts_plural(counts->spanning, "tile"), barrier_name(finding->barrier));
        return NULL;
    }
    finding->message = ts_format("Every resident tile waits at %s, the first of them at %s. Unless "
                                 "it has only just opened, no tile is left to arrive.",
                                 barrier_name(finding->barrier), ts_line_text(&finding->place));
    add_for_all_tiles(job, *finding);
    return NULL;
}

ts_error ts_find_hangs(const ts_grid_state *grid_state, ts_triage *triage) {
    hang_search job = {grid_state, triage};
    tally *launches = TS_NEW(ts_scratch, tally, grid_state->kernels.count);
    uint64_t merely_waiting = 0;
    const ts_thread_group *end = grid_state->thread_groups.items + grid_state->thread_groups.count;
    for (const ts_thread_group *first = grid_state->thread_groups.items, *past; first < end;
         first = past) {
        past = ts_past_tile(grid_state, first);
        TS_TRY(gather(&job, first, past));
        size_t kernel = ts_kernel_of(grid_state, first->tile->launch) - grid_state->kernels.items;
        TS_TRY(report_tile(&job, &launches[kernel], &merely_waiting));
    }
    TS_EACH (absent, grid_state->selection.launches) {
        tally *counts = &launches[absent - grid_state->selection.launches.items];
        TS_TRY(report_residency(&job, absent, counts));
        TS_TRY(report_spanning(&job, counts));
    }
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
            "normal, "
            "unless `tile threads` shows them in the same loop after you continue and stop again.",
            ts_plural(merely_waiting, "tile"));
    return NULL;
}

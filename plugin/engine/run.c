// A tile run gives the target a set of goal addresses, and the target runs one tile until each of
// its warps stands at one. For a step, the goals are each warp's own (see step_ends.c), unless the
// target takes its own steps.
//
// The debugger never sees the breakpoints that the tile meets on the way. So when the target stops
// at one, its condition, ignore count and commands are applied here, and the run goes on unless one
// of them says to stop. Each of these can end the stop, so the tile is looked up again by its
// index.
#include "engine/run.h"

#include "engine/focus.h"
#include "engine/freeze.h"
#include "engine/places.h"
#include "engine/recursion.h"
#include "expr/gate_frames.h"
#include "model/names.h"
#include "tilescope/session.h"

#include <stdlib.h>

const char *const ts_outcome_names[] = {
    [TS_REACHED] = "reached",         [TS_PARTIAL] = "partial", [TS_EXITED] = "exited",
    [TS_BREAKPOINT] = "breakpoint",   [TS_FAULT] = "fault",     [TS_NO_PROGRESS] = "no-progress",
    [TS_INTERRUPTED] = "interrupted",
};

// A breakpoint that some threads have matched.
typedef struct {
    int number;
    ts_mask threads;
    const char *remark;
    bool is_catch;
} stop;

typedef struct {
    const ts_run_request *request;
    ts_run_report *report;
    ts_tile_run tile_run;
    const ts_tile
        *stopped;     // The tile, or the peer that has ended the run. NULL once it has exited.
    uint32_t focused; // The thread to focus afterwards, if it suits.
    uint32_t live_at_start;
    TS_LIST(stop) stops; // At the latest hit.
} run;

static ts_error begin(run *job) {
    TS_TRY(ts_target->cannot_run);
    ts_selection selection;
    TS_TRY(ts_select(job->request->selector, &selection));
    TS_TRY(ts_require_live(&selection));
    if (selection.picks.count > 1)
        return ts_errorf("One tile runs at a time. Give --tile a single index.");
    const ts_tile *tile = selection.picks.items->tile;
    ts_thread focused;
    TS_TRY(ts_focused_thread(&focused));
    job->focused = focused.thread;
    job->live_at_start = ts_mask_count(&tile->live);
    job->tile_run = (ts_tile_run){.tile = tile,
                                  .timeout_seconds = job->request->timeout_seconds,
                                  .place_of = ts_users_place_of};
    job->stopped = tile;
    *job->report =
        (ts_run_report){.launch = *tile->launch, .tile = tile->index, .stopped_tile = tile->index};
    return ts_require_thawed(tile);
}

static ts_error add_straggler(ts_run_report *report, const ts_tile *tile, uint32_t thread) {
    ts_shown_place shown;
    ts_frames frames;
    TS_TRY(ts_shown_place_of(tile, thread, &shown));
    TS_TRY(ts_frames_at(shown.pc, &frames));
    TS_EACH (group, report->stragglers)
        if (ts_same_line(group->frame, frames.items)) {
            ts_mask_add(&group->threads, thread);
            return NULL;
        }
    ts_stragglers *group = TS_PUSH(ts_scratch, report->stragglers);
    group->frame = frames.items;
    ts_mask_add(&group->threads, thread);
    return NULL;
}

// Counts from a fresh look at the tile, and focuses the thread that the user will want.
static ts_error count_arrivals(run *job) {
    const ts_tile_run *tile_run = &job->tile_run;
    const ts_tile *tile = tile_run->tile;
    ts_run_report *report = job->report;
    ts_mask arrived = {0};
    TS_EACH_THREAD (thread, &tile->live) {
        uint64_t pc = ts_thread_pc(tile, thread);
        const ts_addresses *goals = tile_run->goals_by_warp
                                        ? &tile_run->goals_by_warp[thread / TS_LANES]
                                        : &tile_run->goals;
        if (tile_run->is_step ? ts_mask_has(&tile_run->arrived, thread)
                              : ts_addresses_have(goals, pc))
            ts_mask_add(&arrived, thread);
        else
            TS_TRY(add_straggler(report, tile, thread));
    }
    report->arrived = ts_mask_count(&arrived);
    report->elsewhere = ts_mask_count(&tile->live) - report->arrived;
    const ts_tile *shown = job->stopped ?: tile;
    ts_mask wanted = ts_mask_and(&tile_run->stopped_threads, &shown->live);
    if (ts_mask_empty(&wanted))
        wanted = report->arrived && shown == tile ? arrived : shown->live;
    job->focused = ts_mask_has(&wanted, job->focused) ? job->focused : ts_mask_from(&wanted, 0);
    ts_slot slot = ts_thread_slot(shown, job->focused);
    return ts_host->focus(&slot);
}

static ts_error handle_match(const ts_match *match, void *context) {
    run *job = context;
    bool stops;
    if (match->breakpoint && match->breakpoint->format)
        return job->request->trace(match, NULL);
    TS_TRY(ts_host->count_hit(match->number, &stops));
    if (!stops)
        return NULL;
    stop made = {match->number, match->threads, match->remark, match->event != NULL};
    if (match->event)
        TS_TRY(job->request->explain_catch(match, &made.remark));
    // A tile that has taken the place of one that exited can be caught too.
    if (match->tile == job->stopped)
        *TS_PUSH(ts_scratch, job->stops) = made;
    else
        return ts_host->notice(made.remark);
    return NULL;
}

static ts_error look_again(run *job) {
    ts_tile_run *tile_run = &job->tile_run;
    ts_run_report *report = job->report;
    report->stopped_tile = tile_run->has_stopped_in_peer ? tile_run->stopped_peer : report->tile;
    TS_TRY(ts_look());
    TS_TRY(ts_target->find_tile(report->launch.id, report->tile, &tile_run->tile));
    job->stopped = tile_run->tile;
    return tile_run->has_stopped_in_peer
               ? ts_target->find_tile(report->launch.id, report->stopped_tile, &job->stopped)
               : NULL;
}

// A `continue` among a breakpoint's commands goes on with this run, and moves no other tile.
static ts_error run_breakpoint_commands(run *job, const stop *hit) {
    const ts_tile *tile = job->stopped;
    bool goes_on;
    // A catch describes its first thread.
    bool keeps_focus = !hit->is_catch && ts_mask_has(&hit->threads, job->focused);
    uint32_t thread = keeps_focus ? job->focused : ts_mask_from(&hit->threads, 0);
    ts_slot slot = ts_thread_slot(tile, thread);
    TS_TRY(ts_host->focus(&slot));
    TS_TRY(ts_host->run_commands(hit->number, &goes_on));
    if (!goes_on && !job->report->breakpoint) {
        job->report->breakpoint = hit->number;
        job->report->is_catch = hit->is_catch;
        job->focused = thread;
        job->tile_run.stopped_threads = hit->threads;
        job->tile_run.explanation = hit->remark;
    }
    return look_again(job);
}

// Finds the breakpoints that stop the tile. `passes` is false for a trap in the program itself.
static ts_error examine_hit(run *job, bool *passes) {
    ts_tile_run *tile_run = &job->tile_run;
    ts_hit hit = {job->stopped, ts_mask_and(&tile_run->stopped_threads, &job->stopped->live)};
    TS_EACH_THREAD (thread, &hit.threads)
        *passes |= ts_addresses_have(&tile_run->breakpoints, ts_thread_pc(hit.tile, thread));
    job->stops.count = 0;
    TS_TRY(ts_match_hits(&(ts_hits){&hit, 1}, 0, handle_match, job, NULL));
    bool was_caught;
    TS_TRY(ts_match_catches(handle_match, job, &was_caught));
    *passes |= was_caught;
    TS_TRY(ts_host->restore_focus());
    TS_EACH (each, job->stops)
        if (job->stopped)
            TS_TRY(run_breakpoint_commands(job, each));
    *passes &= !job->report->breakpoint && tile_run->tile;
    // A breakpoint's commands may have frozen the tile.
    return *passes && job->stops.count ? ts_require_thawed(tile_run->tile) : NULL;
}

// Leaves the run's `tile` as it now is: NULL once it has exited.
static ts_error run_tile(run *job) {
    ts_tile_run *tile_run = &job->tile_run;
    ts_breakpoint_places breakpoints;
    TS_TRY(ts_list_breakpoint_places(&breakpoints));
    tile_run->breakpoints = tile_run->departures = (ts_addresses){0};
    TS_EACH (breakpoint, breakpoints) {
        const ts_tile_breakpoint *ours = ts_tile_breakpoint_numbered(breakpoint->number);
        *TS_PUSH(ts_scratch, tile_run->breakpoints) = breakpoint->address;
        // A trace prints as a thread leaves its line.
        if (!ours || !ours->format)
            *TS_PUSH(ts_scratch, tile_run->departures) = breakpoint->address;
    }
    for (bool passes = true; passes; tile_run->departures.count = 0) {
        passes = false;
        TS_TRY(ts_target->run_tile(tile_run));
        TS_TRY(ts_drain_traces());
        TS_TRY(look_again(job));
        if (tile_run->outcome != TS_BREAKPOINT || tile_run->is_race)
            break;
        // Else a queued tile, which took the place of one that exited, has stopped at a breakpoint.
        if (job->stopped)
            TS_TRY(examine_hit(job, &passes));
        else if (tile_run->tile)
            passes = true;
        else
            tile_run->outcome = TS_REACHED;
    }
    return NULL;
}

static int by_index(const void *first, const void *second) {
    return TS_ORDER(*(const uint64_t *)first, *(const uint64_t *)second);
}

static ts_error finish(run *job) {
    const ts_tile_run *tile_run = &job->tile_run;
    ts_run_report *report = job->report;
    if (tile_run->tile)
        TS_TRY(count_arrivals(job));
    report->exited = ts_volume(report->launch.block) - report->arrived - report->elsewhere;
    report->explanation = tile_run->explanation;
    report->outcome = tile_run->outcome;
    report->is_race = tile_run->is_race;
    report->moved_peers = (ts_indices){tile_run->moved_peers.items, tile_run->moved_peers.count};
    TS_SORT(report->moved_peers, by_index);
    // Threads that wait at a barrier for those that have arrived are as far as they can get.
    bool is_done =
        tile_run->outcome == TS_REACHED || (tile_run->outcome == TS_NO_PROGRESS && report->arrived);
    if (is_done && !tile_run->tile)
        report->outcome = TS_EXITED;
    else if (is_done)
        report->outcome = report->arrived < job->live_at_start ? TS_PARTIAL : TS_REACHED;
    return NULL;
}

ts_error ts_run_to(const ts_run_request *request, const char *location, ts_run_report *report) {
    run job = {request, report};
    ts_goal goal;
    TS_TRY(begin(&job));
    TS_TRY(ts_find_goal(location, &goal));
    job.tile_run.goals = goal.addresses;
    report->goal = goal.name;
    TS_TRY(run_tile(&job));
    if (goal.remark && job.tile_run.explanation)
        job.tile_run.explanation = ts_format("%s %s", goal.remark, job.tile_run.explanation);
    else if (goal.remark)
        job.tile_run.explanation = goal.remark;
    return finish(&job);
}

static uint32_t leader_of(const ts_tile *tile, uint32_t warp) {
    return warp * TS_LANES + __builtin_ctz(tile->active.warp[warp] ?: tile->live.warp[warp]);
}

// A warp whose only goal is its `pc` stays there.
static void add_goals(ts_tile_run *tile_run, const ts_addresses *own, uint64_t pc) {
    TS_EACH (end, *own)
        if (*end != pc && !ts_addresses_have(&tile_run->goals, *end))
            *TS_PUSH(ts_scratch, tile_run->goals) = *end;
}

// Gives each warp the ends of its own step. With `only_off_barriers`, a warp that stands on a
// barrier is to pass it, and the others are to stay.
static ts_error plan_step(ts_tile_run *tile_run, ts_step_kind step_kind, bool only_off_barriers) {
    const ts_tile *tile = tile_run->tile;
    ts_addresses *by_warp = TS_NEW(ts_scratch, ts_addresses, TS_TILE_WARPS);
    tile_run->goals = (ts_addresses){0};
    tile_run->goals_by_warp = by_warp;
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++) {
        if (!tile->warps[warp])
            continue;
        uint32_t leader = leader_of(tile, warp);
        uint64_t pc = ts_thread_pc(tile, leader);
        ts_flow flow;
        TS_TRY(ts_target->flow_at(pc, &flow));
        if (only_off_barriers)
            *TS_PUSH(ts_scratch, by_warp[warp]) = flow.is_barrier ? flow.next : pc;
        else if (step_kind == TS_TO_BARRIER && flow.is_barrier)
            *TS_PUSH(ts_scratch, by_warp[warp]) = pc;
        else
            TS_TRY(ts_find_step_ends(tile, leader, step_kind, &by_warp[warp]));
        add_goals(tile_run, &by_warp[warp], pc);
    }
    return NULL;
}

// It leaves no goals once every warp has ended its step. A user's breakpoint ends one at any depth.
static ts_error plan_way_back(ts_tile_run *tile_run, const ts_step_origin *origins) {
    const ts_tile *tile = tile_run->tile;
    ts_addresses *by_warp = TS_NEW(ts_scratch, ts_addresses, TS_TILE_WARPS);
    tile_run->goals = (ts_addresses){0};
    tile_run->goals_by_warp = by_warp;
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++) {
        if (!tile->warps[warp])
            continue;
        uint64_t pc = ts_thread_pc(tile, leader_of(tile, warp));
        // Nothing calls a kernel.
        if (origins[warp].caller && !ts_addresses_have(&tile_run->breakpoints, pc))
            TS_TRY(ts_find_way_back(tile, leader_of(tile, warp), &origins[warp], &by_warp[warp]));
        if (!by_warp[warp].count)
            *TS_PUSH(ts_scratch, by_warp[warp]) = pc;
        add_goals(tile_run, &by_warp[warp], pc);
    }
    return NULL;
}

static ts_error step_over_line(run *job) {
    ts_tile_run *tile_run = &job->tile_run;
    const ts_tile *tile = tile_run->tile;
    ts_step_origin origins[TS_TILE_WARPS] = {0};
    TS_TRY(plan_step(tile_run, TS_OVER_LINE, false));
    const ts_addresses *ends = tile_run->goals_by_warp;
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)
        if (tile->warps[warp])
            TS_TRY(ts_note_step_origin(tile, leader_of(tile, warp), ends[warp], &origins[warp]));
    do {
        TS_TRY(run_tile(job));
        if (!tile_run->tile || tile_run->outcome != TS_REACHED)
            break;
        TS_TRY(plan_way_back(tile_run, origins));
    } while (tile_run->goals.count);
    tile_run->goals_by_warp = ends;
    return NULL;
}

static ts_error step_to_barrier(run *job) {
    ts_tile_run *tile_run = &job->tile_run;
    const ts_tile *tile = tile_run->tile;
    ts_addresses ahead = {0};
    // Specialised warps each have a path of their own.
    for (uint32_t warp = 0; warp < TS_TILE_WARPS && !ahead.count; warp++)
        if (tile->warps[warp])
            TS_TRY(ts_find_step_ends(tile, ts_mask_from(&tile->live, warp * TS_LANES),
                                     TS_TO_BARRIER, &ahead));
    if (!ahead.count)
        return ts_errorf("No barrier lies ahead of this tile. Use `tile run-to` or `continue`.");
    TS_TRY(plan_step(tile_run, TS_TO_BARRIER, true));
    if (tile_run->goals.count)
        TS_TRY(run_tile(job));
    if (!tile_run->tile || tile_run->outcome != TS_REACHED)
        return NULL;
    TS_TRY(plan_step(tile_run, TS_TO_BARRIER, false));
    return tile_run->goals.count ? run_tile(job) : NULL;
}

ts_error ts_step_tile(const ts_run_request *request, ts_step_kind step_kind,
                      ts_run_report *report) {
    run job = {request, report};
    TS_TRY(begin(&job));
    if (ts_target->takes_own_steps) {
        job.tile_run.is_step = true;
        job.tile_run.step_kind = step_kind;
        TS_TRY(run_tile(&job));
    } else if (step_kind == TS_TO_BARRIER) {
        TS_TRY(step_to_barrier(&job));
    } else if (step_kind == TS_OVER_LINE) {
        TS_TRY(step_over_line(&job));
    } else {
        TS_TRY(plan_step(&job.tile_run, step_kind, false));
        TS_TRY(run_tile(&job));
    }
    TS_TRY(finish(&job));
    report->goal = step_kind == TS_TO_BARRIER ? "its next barrier" : "its next line";
    return NULL;
}

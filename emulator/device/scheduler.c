// The scheduler decides which fiber has the CPU next: a CUDA thread, or the host.
//
// A thread runs for a turn, which is a budget of source lines. It comes back here from a safepoint
// when the budget is spent, when it has blocked or polled, or when a breakpoint lies ahead.
// tsrt_schedule ends its turn, which may open a barrier, and `choose` takes the first of these that
// applies:
//
//   1. A thread of a newly resident tile runs up to its kernel's first line.
//   2. The debugger is asked for new debug state, or is called for a stop that was requested.
//   3. A fault ends all launches.
//   4. A tile run moves its one tile (tile_run.c).
//   5. The thread that the user is stepping runs, or a lane that it waits for.
//   6. The host resumes, if a launch has ended or the debugger took the CPU from it.
//   7. The resident tiles take turns in rotation, and turns.c orders the threads of each.
//
// Each turn is judged as working, polling or still (idleness.c). After enough rounds without work,
// the host gets the CPU, since only it can change anything. host.c then looks for a deadlock.
//
// The scheduler keeps nothing on its stack. At a stop the debugger hands the CPU to a thread, and
// the scheduler is later entered afresh.
#include "emulator/checks/spans.h"
#include "emulator/device/device.h"
#include "emulator/device/signalling.h"
#include "emulator/execution/catches.h"

#include <stdlib.h>

// Turns of every resident tile with nothing but polling, before the host gets its chance.
enum { POLLING_ROUNDS = 256, STILL_ROUNDS = 8, HITS_PER_TURN = 1024, STEPPED_LINES = 1 << 16 };
// A loop that writes while it polls, as to count its rounds, may still be waiting for the host.
enum { POLLS_WITHOUT_EXIT = 1 << 20 };
// Threads that stride through memory share lines of the cache only if their turns are short.
enum { BRANCHES_PER_TURN = 127 };

static ts_emulator *const device = &tilescope_emulator;

tsrt_outcome tsrt_last_outcome;

// As the current thread's turn began.
static int32_t given_budget;
static uint64_t progress_before;

static struct {
    uint32_t slot, hits, still_turns, idle_turns, polls;
    tsrt_activity activity;
    bool is_delivering;
} rotation;

static ts_fiber *last_focus; // It had the focus when the user last resumed.
static ts_fiber *stepped;    // The debugger waits for it, so the others move only if they must.

static void call_debugger(ts_stop_reason reason, ts_fiber *subject) {
    device->stop = reason;
    device->subject = subject;
    if (last_focus && reason == TS_STOP_FOR_DEBUG_STATE)
        tsrt_stop_above(&last_focus->context);
    else
        tilescope_stop();
    tsrt_signal_debugger(TSRT_CALL_TO_STOP);
    device->stop = TS_STOP_NONE;
}

// A debugger that has detached gives no answer, and then nothing that it asked for holds.
static void fetch_debug_state(void) {
    bool was_debugged = device->is_debugged;
    device->has_debug_state = true;
    device->is_debugged = false;
    call_debugger(TS_STOP_FOR_DEBUG_STATE, NULL);
    if (device->watched_count)
        tsrt_expire_spans();
    if (device->is_debugged || !was_debugged)
        return;
    device->watched_count = device->float_kinds[0] = device->float_kinds[1] = 0;
    device->armed_count = device->watches_all = device->windows_matter = 0;
    TSRT_EACH_TILE (tile)
        tile->frozen = (ts_mask){0};
}

void tsrt_consult_debugger(void) {
    if (!device->is_running && !device->has_debug_state)
        fetch_debug_state();
}

void tsrt_stop_for_host_finding(void) {
    if (device->is_debugged)
        call_debugger(TS_STOP_HOST_RACE, NULL);
}

// The debugger takes the counts of launches, to explain a breakpoint that none has reached.
static void announce_exit(void) {
    if (!device->is_debugged || !device->counts_matter || device->is_running)
        return;
    device->is_exiting = true;
    fetch_debug_state();
}

// It runs after the program's own exit handlers, and before the last signal to the debugger.
__attribute__((constructor(103))) static void await_exit(void) {
    atexit(announce_exit);
}

typedef enum { PAST_SAFEPOINT, INTO_SAFEPOINT } entrance;

static const ts_context *resume(ts_fiber *fiber, entrance way) {
    tsrt_install(fiber);
    tsrt_resume_pc = tsrt_pc(fiber);
    if (way == PAST_SAFEPOINT) {
        fiber->encounter = TS_UNSEEN;
        if (!fiber->is_between_safepoints)
            tsrt_resume_pc += TS_SAFEPOINT_SIZE + (fiber != stepped);
    }
    tsrt_restores_vectors = fiber->is_between_safepoints;
    fiber->is_between_safepoints = false;
    // While one thread is stepped, the others must not return from a safepoint into its breakpoint.
    device->attention =
        way == INTO_SAFEPOINT || fiber->safepoints_to_access || (stepped && fiber != stepped);
    device->current = fiber;
    return &fiber->context;
}

static const ts_context *begin_turn(ts_fiber *fiber, int32_t budget, entrance way) {
    tsrt_budget = given_budget = budget;
    ts_ptx_tile *translated = fiber->tile->translated;
    translated->budget = BRANCHES_PER_TURN;
    translated->test_floats =
        device->float_kinds[0] | device->float_kinds[1] ? tsrt_test_floats : NULL;
    tsrt_refresh_spans(fiber->tile);
    progress_before = tsrt_progress;
    tsrt_requests.wants_to_yield = way == INTO_SAFEPOINT;
    return resume(fiber, way);
}

static const ts_context *resume_host(tsrt_outcome outcome) {
    tsrt_last_outcome = outcome;
    rotation.still_turns = rotation.idle_turns = rotation.polls = 0;
    // The next launch's first tile is to have the first turn.
    if (!tsrt_resident_count)
        rotation = (__typeof__(rotation)){0};
    tsrt_resume_pc = tsrt_pc(&device->host);
    tsrt_restores_vectors = true;
    device->current = &device->host;
    return &device->host.context;
}

// After a stop, where the user may have changed any memory or breakpoint.
static void notice_stop(ts_fiber *fiber, int why) {
    device->has_stopped = false;
    last_focus = why == TSRT_EXITED ? NULL : fiber;
    fetch_debug_state();
    tsrt_progress++;
    rotation.still_turns = rotation.idle_turns = 0;
    stepped = fiber && (why == TSRT_EXITED || tsrt_is_being_stepped(fiber, why)) ? fiber : NULL;
    if (fiber) {
        rotation.is_delivering &= rotation.slot == fiber->tile->slot && !stepped;
        rotation.slot = fiber->tile->slot;
    }
    TSRT_EACH_TILE (tile) {
        tile->stepping = (ts_mask){0};
        tile->cursor = tile->passes = 0;
    }
    if (stepped && why != TSRT_EXITED && ts_mask_has(&fiber->tile->frozen, fiber->thread))
        tsrt_request_stop(TS_STOP_STEP_FROZEN, fiber);
}

// The debugger may have taken the CPU from a thread between its call of a barrier and its
// safepoint.
static void open_all(void) {
    TSRT_EACH_TILE (tile) {
        for (uint32_t warp = 0; warp < tsrt_warps(tile); warp++)
            tsrt_open_warp(tile, warp);
        tsrt_open_barriers(tile);
    }
}

static uint32_t lines_used(const ts_resident *tile) {
    int32_t lines = given_budget - tsrt_budget;
    return lines ?: BRANCHES_PER_TURN - tile->translated->budget;
}

static void end_turn(ts_fiber *fiber, int why) {
    ts_resident *tile = fiber->tile;
    tsrt_activity activity = TSRT_WORKING;
    if (why == TSRT_EXITED) {
        if (fiber == stepped)
            tsrt_request_stop(TS_STOP_STEP_EXITED, fiber);
        stepped = fiber == stepped ? NULL : stepped;
        last_focus = fiber == last_focus ? NULL : last_focus;
        rotation.polls = 0;
        tsrt_end_thread(fiber);
    } else {
        rotation.polls += fiber->polls && fiber->poll == TS_POLLS_MEMORY;
        // A turn that only showed a breakpoint says nothing about loops.
        if (!fiber->encounter)
            activity = tsrt_judge_turn(fiber, tsrt_progress != progress_before, lines_used(tile));
        else
            activity = TSRT_STILL;
        tsrt_open_warp_of(fiber);
        if (fiber->blockage || tile->at_cluster_barrier)
            tsrt_open_barriers(tile);
    }
    tile->activity = activity > tile->activity ? activity : tile->activity;
}

static bool is_at_breakpoint(const ts_fiber *fiber) {
    return *(const uint8_t *)tsrt_pc(fiber) == 0xcc; // NOLINT(performance-no-int-to-ptr)
}

// The user's breakpoints are for lockstep to find. Any other, such as a dprintf, is simply run
// into.
static bool must_run_into(ts_fiber *fiber) {
    if (!is_at_breakpoint(fiber) || fiber->encounter || device->tile_run.tile)
        return false;
    bool is_users = tsrt_armed_at(tsrt_pc(fiber));
    if (fiber != stepped)
        return !is_users && !stepped;
    fiber->encounter = TS_STEPPED_ONTO;
    if (is_users) {
        ts_mask alone = {0};
        ts_mask_add(&alone, fiber->thread);
        tsrt_record_hit(fiber->tile, &alone);
    }
    return true;
}

static const ts_context *go_on(ts_fiber *fiber, int32_t budget) {
    if (fiber->is_between_safepoints || fiber->encounter == TS_HIT || !must_run_into(fiber))
        return begin_turn(fiber, budget, PAST_SAFEPOINT);
    fiber->encounter = fiber->encounter ?: TS_STEPPED_ONTO;
    const ts_context *context = begin_turn(fiber, budget, INTO_SAFEPOINT);
    tsrt_requests.wants_to_yield = false;
    return context;
}

// The stepped thread, or a lane that it waits for.
static ts_fiber *next_for_step(void) {
    ts_resident *tile = stepped->tile;
    uint32_t warp = stepped->thread / TS_LANES;
    if (!stepped->blockage)
        return ts_is_polling(stepped) ? NULL : stepped;
    if (stepped->blockage != TS_AT_WARP_SYNC || tsrt_is_in_lockstep(tile))
        return stepped->blockage == TS_AT_WARP_SYNC ? tsrt_next_in_warp(tile, warp) : NULL;
    TS_EACH_BIT (lane, tsrt_runnable(tile, warp) & (stepped->expected ?: UINT32_MAX))
        if (!ts_is_polling(tsrt_lane(tile, warp, lane)))
            return tsrt_lane(tile, warp, lane);
    return NULL;
}

static void next_tile(void) {
    rotation.still_turns = rotation.activity == TSRT_STILL ? rotation.still_turns + 1 : 0;
    rotation.idle_turns = rotation.activity < TSRT_WORKING ? rotation.idle_turns + 1 : 0;
    bool stays =
        stepped && stepped->tile->slot == rotation.slot && rotation.activity == TSRT_WORKING;
    rotation.activity = rotation.hits = 0;
    if (stays)
        return;
    const ts_emulated_launch *launch = device->residents[rotation.slot].launch;
    if (launch)
        tsrt_show_progress(launch, launch->ended);
    do
        rotation.slot = (rotation.slot + 1) % device->slots;
    while (!device->residents[rotation.slot].launch || tsrt_random() % 4 == 1);
}

static const ts_context *run_tiles(void) {
    for (;;) {
        ts_resident *tile = &device->residents[rotation.slot];
        int32_t budget;
        ts_fiber *fiber = rotation.is_delivering ? tsrt_deliver(tile, last_focus) : NULL;
        if (fiber)
            return begin_turn(fiber, 1, INTO_SAFEPOINT);
        // A tile keeps its turn across hits, so that `continue` stays with it.
        bool has_had_enough = rotation.is_delivering && (++rotation.hits >= HITS_PER_TURN ||
                                                         rotation.activity == TSRT_POLLING);
        rotation.is_delivering = false;
        if (tile->launch && !has_had_enough) {
            if ((fiber = tsrt_next_in_tile(tile, &budget, &rotation.activity)))
                return go_on(fiber, budget);
            if ((rotation.is_delivering = !ts_mask_empty(&tile->gathered)))
                continue;
        }
        if (rotation.still_turns > STILL_ROUNDS * tsrt_resident_count)
            return resume_host(TSRT_STALLED);
        if (rotation.idle_turns > POLLING_ROUNDS * tsrt_resident_count ||
            rotation.polls > POLLS_WITHOUT_EXIT || tsrt_is_overdue(tile->launch))
            return resume_host(TSRT_WAITING);
        next_tile();
    }
}

static void stop_if_asked(void) {
    ts_stop_reason reason = tsrt_requests.stop;
    ts_fiber *subject = reason ? tsrt_requests.subject : NULL;
    if (!reason && device->wants_pause)
        reason = TS_STOP_PAUSED;
    tsrt_requests.stop = TS_STOP_NONE;
    if (reason && device->is_debugged)
        call_debugger(reason, subject);
}

static const ts_context *choose(void) {
    ts_fiber *fiber = device->fault.fiber ? NULL : tsrt_admit_thread();
    if (fiber)
        return begin_turn(fiber, 1, PAST_SAFEPOINT);
    if (!device->has_debug_state)
        fetch_debug_state();
    if (tsrt_requests.stop || device->wants_pause)
        stop_if_asked();
    if (device->fault.fiber && device->tile_run.tile)
        call_debugger(TS_STOP_FAULT, device->fault.fiber);
    if (device->fault.fiber) {
        stepped = last_focus = NULL;
        tsrt_retire_fault();
        tsrt_abort_launches();
    }
    int32_t budget = STEPPED_LINES;
    if (device->tile_run.tile) {
        ts_stop_reason reason;
        if ((fiber = tsrt_next_on_tile_run(&budget, &reason)))
            return begin_turn(fiber, budget, PAST_SAFEPOINT);
        call_debugger(reason, NULL);
        device->tile_run.tile = NULL;
    }
    if (stepped && (fiber = next_for_step()))
        return go_on(fiber, fiber != stepped && tsrt_is_in_lockstep(fiber->tile) ? 1 : budget);
    // The debugger took the CPU from a host that was not waiting, and may hold any lock.
    if (!device->is_running && !stepped)
        return resume_host(TSRT_INTERRUPTED);
    if (tsrt_launch_has_ended && !stepped)
        return resume_host(TSRT_LAUNCH_ENDED);
    return tsrt_resident_count ? run_tiles() : resume_host(TSRT_STALLED);
}

// Until its kernel's first line, a thread only copies its arguments.
static const ts_context *start_up(ts_fiber *fiber, int why) {
    if (why == TSRT_EXITED)
        tsrt_end_thread(fiber);
    else if (tsrt_safepoint_kinds(fiber) & TS_SAFEPOINT_ENTRY)
        tsrt_reach_kernel(fiber);
    else if (!device->fault.fiber)
        return begin_turn(fiber, 1, PAST_SAFEPOINT);
    return choose();
}

// No other thread moves while the debugger calls a function, and the stop is noticed after that.
static const ts_context *go_on_with_call(ts_fiber *fiber, int why) {
    ts_encounter encounter = fiber->encounter;
    stepped = fiber;
    const ts_context *context = begin_turn(
        fiber, STEPPED_LINES, why == TSRT_IN_SAFEPOINT ? PAST_SAFEPOINT : INTO_SAFEPOINT);
    stepped = NULL;
    fiber->encounter = encounter;
    device->attention = true;
    return context;
}

const ts_context *tsrt_schedule(int why) {
    ts_fiber *fiber = why == TSRT_FROM_ELSEWHERE ? NULL : device->current;
    if (fiber && fiber->safepoints_to_access && !device->has_stopped &&
        !--fiber->safepoints_to_access)
        tsrt_requests.after_access(fiber);
    ts_fiber *held = device->held;
    device->current = device->held = NULL;
    device->hit_tile = NULL;
    device->attention = device->is_examined = false;
    if (fiber && why == TSRT_IN_SAFEPOINT)
        fiber->context.general[TS_RIP] -= TS_SAFEPOINT_SIZE;
    if (fiber && why < TSRT_EXITED) {
        fiber->is_between_safepoints = false;
        tsrt_requests.wants_to_yield |= tsrt_requests.stop || device->wants_pause;
    }
    if (!device->has_debug_state && !device->has_stopped && why == TSRT_FROM_ELSEWHERE)
        fetch_debug_state();
    if (fiber && !fiber->kernel_frame)
        return start_up(fiber, why);
    bool has_stopped = device->has_stopped;
    if (has_stopped && fiber && why < TSRT_EXITED && !fiber->blockage && !device->fault.fiber &&
        tsrt_is_called_by_debugger(fiber))
        return go_on_with_call(fiber, why);
    if (has_stopped) {
        notice_stop(held ?: fiber, why);
        open_all();
        if (fiber && why == TSRT_IN_SAFEPOINT)
            fiber->encounter = fiber->encounter ?: fiber == stepped ? TS_STEPPED_ONTO : TS_UNSEEN;
        else if (fiber)
            fiber->encounter = TS_UNSEEN;
    }
    // The turn goes on if only a breakpoint, or another thread's step, has interrupted it.
    if (fiber && why < TSRT_EXITED && !has_stopped && !tsrt_requests.wants_to_yield &&
        tsrt_budget > 0) {
        if (why == TSRT_IN_SAFEPOINT || !must_run_into(fiber))
            return resume(fiber, PAST_SAFEPOINT);
        return resume(fiber, INTO_SAFEPOINT);
    }
    if (fiber)
        end_turn(fiber, why);
    return choose();
}

#include "targets/emulator/tile_run.h"

#include "base/text.h"
#include "session/interrupts.h"
#include "targets/emulator/code.h"
#include "targets/emulator/current_fiber.h"
#include "targets/emulator/races.h"
#include "targets/emulator/stops.h"

static ts_error write_request(const ts_tile_run *tile_run) {
    static const ts_emulated_step steps[] = {[TS_OVER_LINE] = TS_BY_LINE,
                                             [TS_INTO_LINE] = TS_BY_LINE_INTO_CALLS,
                                             [TS_TO_BARRIER] = TS_BY_BARRIER};
    if (tile_run->goals.count > TS_MAX_GOALS)
        return ts_errorf("That location has over %d addresses. Choose another.", TS_MAX_GOALS);
    ts_emulated_tile_run request = {emu_tile_of(tile_run->tile)->address,
                                    tile_run->is_step ? steps[tile_run->step_kind] : TS_TO_GOALS,
                                    .timeout_seconds = tile_run->timeout_seconds,
                                    .has_begun = tile_run->has_begun, .arrived = tile_run->arrived};
    TS_EACH (goal, tile_run->goals) {
        bool is_safepoint;
        TS_TRY(emu_is_safepoint(*goal, &is_safepoint));
        if (is_safepoint)
            request.goals[request.goal_count++] = *goal;
    }
    if (!tile_run->is_step && !request.goal_count)
        return ts_errorf(
            "The emulator can hold threads only where a line begins, or after a call. Give a "
            "line.");
    return emu_write(&emu_address->tile_run, &request,
                     offsetof(ts_emulated_tile_run, goals) +
                         request.goal_count * sizeof *request.goals);
}

static ts_outcome outcome_of(ts_stop_reason reason) {
    switch (reason) {
    case TS_STOP_ARRIVED:
        return TS_REACHED;
    case TS_STOP_FAULT:
        return TS_FAULT;
    case TS_STOP_PAUSED:
        return TS_INTERRUPTED;
    case TS_STOP_HIT:
    case TS_STOP_CAUGHT:
    case TS_STOP_RACE:
        return TS_BREAKPOINT;
    default:
        return TS_NO_PROGRESS;
    }
}

static const char *explanation_of(const ts_tile_run *tile_run, ts_stop_reason reason) {
    if (reason == TS_STOP_FAULT)
        return "`tile triage` explains the fault.";
    if (reason == TS_STOP_NO_BARRIER)
        return "No barrier lay ahead, so it stands at the kernel's end.";
    if (reason == TS_STOP_STUCK && ts_mask_empty(&tile_run->arrived))
        return "It waits for something that is standing still. `tile triage` says what.";
    return NULL;
}

static void interpret(ts_tile_run *tile_run, ts_stop_reason reason, const ts_fiber *first) {
    tile_run->outcome = outcome_of(reason);
    tile_run->stopped_threads = reason == TS_STOP_HIT ? emu_state.hit_threads : (ts_mask){0};
    if (emu_state.subject >= first && emu_state.subject < first + TS_TILE_THREADS)
        ts_mask_add(&tile_run->stopped_threads, emu_state.subject - first);
    tile_run->is_race = reason == TS_STOP_RACE;
    tile_run->explanation = explanation_of(tile_run, reason);
}

static ts_error begin_run(ts_tile_run *tile_run) {
    TS_DEFER_CTRL_C;
    TS_TRY(ts_host->restore_focus());
    TS_TRY(emu_connect());
    TS_TRY(write_request(tile_run));
    tile_run->has_begun = true;
    TS_TRY(emu_accept_stop());
    return emu_switch_fiber(NULL);
}

ts_error emu_run_tile(ts_tile_run *tile_run) {
    const ts_fiber *first = emu_tile_of(tile_run->tile)->raw.fibers;
    TS_TRY(begin_run(tile_run));
    ts_error error = emu_run_to_runtime_stop();
    TS_DEFER_CTRL_C;
    bool is_connected;
    TS_TRY(emu_try_to_connect(&is_connected));
    if (!is_connected)
        return error ?: emu_connect();
    // Whatever happened, the next `continue` is not part of this tile run.
    TS_TRY(EMU_SET(tile_run.tile, NULL));
    TS_TRY(error);
    TS_TRY(emu_read(&emu_address->tile_run.arrived, &tile_run->arrived, sizeof tile_run->arrived));
    interpret(tile_run, emu_state.stop, first);
    TS_TRY(emu_accept_stop());
    TS_TRY(EMU_SET(is_examined, true));
    if (tile_run->is_race)
        TS_TRY(emu_explain_race(&tile_run->explanation));
    return ts_host->restore_focus();
}

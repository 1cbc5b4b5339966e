#include "targets/emulator/tile_run.h"

#include "base/text.h"
#include "session/interrupts.h"
#include "targets/emulator/code.h"
#include "targets/emulator/current_fiber.h"
#include "targets/emulator/races.h"
#include "targets/emulator/stops.h"

static ts_error write_request(const ts_journey *journey) {
    static const ts_gait gaits[] = {[TS_OVER_LINE] = TS_BY_LINE,
                                    [TS_INTO_LINE] = TS_BY_LINE_INTO_CALLS,
                                    [TS_TO_BARRIER] = TS_BY_BARRIER};
    if (journey->goals.count > TS_MAX_GOALS)
        return ts_errorf("That location has over %d addresses. Choose another.", TS_MAX_GOALS);
    ts_emulated_journey request = {emu_tile_of(journey->tile)->address,
                                   journey->is_step ? gaits[journey->stride] : TS_TO_GOALS,
                                   .patience = journey->patience, .has_begun = journey->has_begun,
                                   .arrived = journey->arrived};
    TS_EACH (goal, journey->goals)
        if (emu_is_site(*goal))
            request.goals[request.goal_count++] = *goal;
    if (!journey->is_step && !request.goal_count)
        return "The emulator can hold threads only where a line begins, or after a call. Give a "
               "line.";
    return emu_write(&emu_address->journey, &request,
                     offsetof(ts_emulated_journey, goals) +
                         request.goal_count * sizeof *request.goals);
}

static void interpret(ts_journey *journey, ts_stop_reason reason, const ts_fiber *first) {
    journey->outcome = reason == TS_STOP_ARRIVED                         ? TS_REACHED
                       : reason == TS_STOP_FAULT                         ? TS_FAULT
                       : reason == TS_STOP_PAUSED                        ? TS_INTERRUPTED
                       : reason == TS_STOP_HIT || reason == TS_STOP_RACE ? TS_BREAKPOINT
                                                                         : TS_NO_PROGRESS;
    journey->culprits = reason == TS_STOP_HIT ? emu_state.hit_threads : (ts_mask){0};
    if (emu_state.subject >= first && emu_state.subject < first + TS_TILE_THREADS)
        ts_mask_add(&journey->culprits, emu_state.subject - first);
    journey->is_race = reason == TS_STOP_RACE;
    journey->explanation =
        reason == TS_STOP_FAULT        ? "`tile triage` explains the fault."
        : reason == TS_STOP_NO_BARRIER ? "No barrier lay ahead, so it stands at the kernel's end."
        : reason == TS_STOP_STUCK && ts_mask_empty(&journey->arrived)
            ? "It waits for something that is standing still. `tile triage` says what."
            : NULL;
}

static ts_error set_out(ts_journey *journey) {
    TS_DEFER_CTRL_C;
    TS_TRY(ts_host->give_back());
    TS_TRY(emu_connect());
    TS_TRY(write_request(journey));
    journey->has_begun = true;
    TS_TRY(emu_accept_stop());
    return emu_seat(NULL);
}

ts_error emu_travel(ts_journey *journey) {
    const ts_fiber *first = emu_tile_of(journey->tile)->raw.fibers;
    TS_TRY(set_out(journey));
    ts_error error = emu_run_to_runtime_stop();
    TS_DEFER_CTRL_C;
    // Whatever happened, the next `continue` is not part of this journey.
    if (emu_connect())
        return error;
    TS_TRY(EMU_SET(journey.tile, NULL));
    TS_TRY(error);
    TS_TRY(emu_read(&emu_address->journey.arrived, &journey->arrived, sizeof journey->arrived));
    interpret(journey, emu_state.stop, first);
    TS_TRY(emu_accept_stop());
    TS_TRY(EMU_SET(is_examined, true));
    if (journey->is_race)
        journey->explanation = ts_explain_race();
    return ts_host->give_back();
}

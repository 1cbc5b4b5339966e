#include "targets/emulator/stops.h"

#include "base/text.h"
#include "session/interrupts.h"
#include "targets/emulator/code.h"
#include "targets/emulator/current_fiber.h"
#include "targets/emulator/debug_state.h"
#include "targets/emulator/faults.h"
#include "targets/emulator/races.h"
#include "tilescope/session.h"

#include <string.h>

// Other breakpoints, such as one in malloc, may be met on the way to a stop of the runtime's.
enum { MOST_DETOURS = 1000 };

static const ts_fiber *last_focus;

void emu_forget_stops(void) {
    last_focus = NULL;
}

static bool is_at_runtime_stop(void) {
    return !emu_state.current && emu_state.stop > TS_STOP_BRIEFING;
}

bool emu_runtime_stopped(void) {
    TS_DEFER_CTRL_C;
    ts_error error = emu_connect();
    if (!error && is_at_runtime_stop())
        return true;
    if ((error = error ?: emu_write_debug_state()))
        ts_host->notice(ts_message(error));
    return false;
}

static ts_error resume(void) {
    TS_ALLOW_CTRL_C;
    return ts_process->resume();
}

ts_error emu_run_to_runtime_stop(void) {
    for (int detours = 0; detours < MOST_DETOURS; detours++) {
        ts_error error = resume();
        if (error && error != ts_interrupted)
            return error;
        TS_DEFER_CTRL_C;
        // This loop answers it, wherever it landed.
        bool was_pressed = error || deferral.was_pressed;
        deferral.was_pressed = false;
        ts_host_state state;
        TS_TRY(ts_host->state(&state));
        if (!state.has_program)
            return ts_errorf("The program has ended.");
        TS_TRY(emu_connect());
        if (is_at_runtime_stop())
            return NULL;
        if (!was_pressed && !TS_UNCHECKED(bool, ts_process->was_interrupted))
            continue;
        if (emu_state.wants_pause)
            return ts_interrupted;
        TS_TRY(EMU_SET(wants_pause, true));
        TS_TRY(EMU_SET(attention, true));
    }
    return ts_errorf(
        "The program keeps stopping inside a library. Disable its breakpoints and watchpoints.");
}

static bool is_stuck_here(const emu_tile *tile, uint32_t thread) {
    return emu_state.stop == TS_STOP_ONLY_FROZEN ? ts_mask_has(&tile->raw.frozen, thread) : true;
}

// The stop's subject, or the thread that last had the focus, or one near it.
static const ts_fiber *fitting_thread(void) {
    const ts_fiber *wish = emu_state.subject ?: last_focus, *found = &emu_address->host;
    int best = 0;
    emu_tile_list tiles = emu_residents();
    TS_EACH (tile, tiles) {
        bool is_near = wish >= tile->raw.fibers && wish < tile->raw.fibers + TS_TILE_THREADS;
        TS_EACH_THREAD (thread, &tile->tile.live) {
            const ts_fiber *fiber = &tile->raw.fibers[thread];
            int score = 1 + 4 * is_stuck_here(tile, thread) + is_near + (fiber == wish);
            found = score > best ? fiber : found;
            best = TS_MAX(best, score);
        }
    }
    return found;
}

static ts_error mark_stop(void) {
    ts_fiber seated = {0};
    if (emu_state.current && emu_state.current != &emu_address->host)
        last_focus = emu_state.current;
    if (emu_state.current)
        TS_TRY(emu_read_fiber(emu_state.current, &seated));
    emu_note_stop_pc(seated.context.general[TS_RIP]);
    TS_TRY(EMU_SET(has_stopped, true));
    return EMU_SET(attention, true);
}

ts_error emu_accept_stop(void) {
    TS_DEFER_CTRL_C;
    TS_TRY(mark_stop());
    if (!is_at_runtime_stop())
        return NULL;
    TS_TRY(emu_begin_snapshot());
    TS_TRY(emu_switch_fiber(fitting_thread()));
    TS_TRY(EMU_SET(wants_pause, false));
    return EMU_SET(stop, TS_STOP_NONE);
}

// A thread that the user has stepped into a library is where the user wants it.
static ts_error is_unsettled(bool *answer) {
    *answer = !emu_state.current && !is_at_runtime_stop();
    if (!emu_state.current || emu_state.has_stopped)
        return NULL;
    bool was_running = TS_UNCHECKED(bool, ts_process->was_interrupted) ||
                       TS_UNCHECKED(int, ts_process->selected_thread) != emu_state.thread_id;
    *answer = was_running && (emu_state.is_running || emu_state.current != &emu_address->host);
    return NULL;
}

static ts_error pause_runtime(void) {
    int selected = TS_UNCHECKED(int, ts_process->selected_thread), device = emu_state.thread_id;
    bool is_elsewhere = selected != device && !TS_UNCHECKED(bool, ts_process->was_interrupted);
    TS_TRY(EMU_SET(wants_pause, true));
    TS_TRY(EMU_SET(attention, true));
    TS_TRY(ts_process->select_thread(device));
    TS_TRY(emu_run_to_runtime_stop());
    TS_TRY(emu_accept_stop());
    return is_elsewhere ? ts_process->select_thread(selected) : NULL;
}

ts_error emu_settle(void) {
    bool must_settle;
    TS_TRY(is_unsettled(&must_settle));
    return must_settle ? pause_runtime() : NULL;
}

static const char *explanation_of(ts_stop_reason reason) {
    switch (reason) {
    case TS_STOP_RACE:
        return ts_explain_race();
    case TS_STOP_FAULT:
        return "A thread has faulted. `continue` ends the launch with CUDA's error.";
    case TS_STOP_DEADLOCK:
        return "Deadlock: the host waits for the device, where no thread can go on.";
    case TS_STOP_ONLY_FROZEN:
        return "Only frozen work is left. Use `tile thaw all` to go on.";
    case TS_STOP_STEP_FROZEN:
        return "This thread is frozen, so it has not moved. Use `tile thaw` first.";
    case TS_STOP_STEP_EXITED:
        return "The thread has exited, so the focus has moved.";
    default:
        return NULL;
    }
}

ts_error emu_after_stop(ts_stop_news *news) {
    TS_TRY(emu_connect());
    ts_stop_reason reason = is_at_runtime_stop() ? emu_state.stop : TS_STOP_NONE;
    bool must_settle;
    if (emu_note_signal())
        reason = TS_STOP_FAULT;
    // Ctrl-C may have caught the runtime before it could notice the stop before this one.
    emu_state.has_stopped &= !TS_UNCHECKED(bool, ts_process->was_interrupted);
    TS_TRY(is_unsettled(&must_settle));
    // A user who goes into the runtime an instruction at a time is left alone.
    must_settle &= TS_UNCHECKED(bool, ts_process->was_interrupted);
    TS_TRY(must_settle ? pause_runtime() : emu_accept_stop());
    const char *explanation = explanation_of(reason);
    TS_TRY(ts_host->restore_focus());
    *news = (ts_stop_news){explanation ? ts_trim(explanation, strlen(explanation)) : NULL,
                           reason == TS_STOP_FAULT || reason == TS_STOP_DEADLOCK,
                           reason || must_settle};
    return NULL;
}

ts_error emu_run_into_launch(const char **failure, ts_stop_news *news) {
    TS_TRY(emu_connect());
    TS_TRY(emu_write(emu_address->launch_error, "", 1));
    TS_TRY(EMU_SET(stops_at_launch, true));
    ts_error error = ts_process->step_over();
    *failure = NULL;
    if (emu_connect())
        return error;
    TS_TRY(EMU_SET(stops_at_launch, false));
    if (*emu_state.launch_error && !is_at_runtime_stop())
        *failure = ts_format("%.*s", (int)sizeof emu_state.launch_error, emu_state.launch_error);
    return error ?: emu_state.stop == TS_STOP_LAUNCHED ? emu_accept_stop() : emu_after_stop(news);
}

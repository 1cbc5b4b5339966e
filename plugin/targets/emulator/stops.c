#include "targets/emulator/stops.h"

#include "base/text.h"
#include "session/interrupts.h"
#include "targets/emulator/code.h"
#include "targets/emulator/current_fiber.h"
#include "targets/emulator/debug_state.h"
#include "targets/emulator/faults.h"
#include "targets/emulator/host_faults.h"
#include "targets/emulator/races.h"
#include "targets/emulator/shadows.h"
#include "tilescope/session.h"

#include <string.h>

// Other breakpoints, such as one in malloc, may be met on the way to a stop of the runtime's.
enum { MOST_DETOURS = 1000 };

typedef struct {
    const ts_fiber *last_focus; // The CUDA thread that was current at the last stop that had one.
    bool is_resumed;            // A command has resumed the program, and waits for it.
    ts_stop_reason accepted;    // Of a stop that was accepted before the debugger announced it.
} run_state;

TS_DEFINE_PART(run_state, this_run, &ts_this_session()->process)

// The reason stays until the stop is accepted, even if a view in a hook has switched fibers.
static bool is_at_runtime_stop(void) {
    return emu_state.stop > TS_STOP_FOR_DEBUG_STATE;
}

bool emu_runtime_stopped(void) {
    TS_DEFER_CTRL_C;
    ts_error error = emu_connect();
    this_run()->accepted = TS_STOP_NONE;
    if (!error && is_at_runtime_stop())
        return true;
    error = error ?: emu_pass_faults() ?: emu_write_debug_state() ?: emu_check_shadows();
    if (error)
        (void)ts_host->notice(error->message); // There is no other way to report it.
    return false;
}

const char *emu_stop_words(void) {
    static const char *const words[] = {
        [TS_STOP_PAUSED] = "interrupted",
        [TS_STOP_ARRIVED] = "tile arrived",
        [TS_STOP_STUCK] = "tile can go no further",
        [TS_STOP_NO_BARRIER] = "tile reached the kernel's end",
        [TS_STOP_HIT] = "tile met a breakpoint",
        [TS_STOP_FAULT] = "CUDA fault",
        [TS_STOP_RACE] = "hazard",
        [TS_STOP_HOST_RACE] = "hazard",
        [TS_STOP_DEADLOCK] = "deadlock",
        [TS_STOP_ONLY_FROZEN] = "only frozen work is left",
        [TS_STOP_STEP_FROZEN] = "thread is frozen",
        [TS_STOP_STEP_EXITED] = "thread exited",
        [TS_STOP_LAUNCHED] = "kernel launched",
        [TS_STOP_LAUNCH_FAILED] = "launch failed",
        [TS_STOP_CAUGHT] = "tile catch",
    };
    return (emu_state.stop < TS_COUNT(words) ? words[emu_state.stop] : NULL) ?: "unknown";
}

static void end_resumption(void *unused) {
    (void)unused;
    this_run()->is_resumed = false;
}

static ts_error resume(void) {
    this_run()->is_resumed = true;
    TS_ON_EXIT(end_resumption, NULL);
    TS_ALLOW_CTRL_C;
    return ts_process->resume();
}

static ts_error ask_for_pause(void) {
    TS_TRY(EMU_SET(wants_pause, true));
    return EMU_SET(attention, true);
}

ts_error emu_run_to_runtime_stop(void) {
    for (int detours = 0; detours < MOST_DETOURS; detours++) {
        ts_error error = resume();
        TS_TRY(ts_except(error, TS_ERROR_INTERRUPTED));
        TS_DEFER_CTRL_C;
        // Ctrl-C becomes a request to pause, whether it came during the resumption or after it.
        bool was_pressed = error || deferral.was_pressed;
        deferral.was_pressed = false;
        ts_host_state state;
        TS_TRY(ts_host->state(&state));
        if (!state.has_program)
            return ts_errorf("The program has ended.");
        TS_TRY(emu_connect());
        if (is_at_runtime_stop())
            return NULL;
        if (!was_pressed)
            TS_TRY(ts_process->was_interrupted(&was_pressed));
        if (!was_pressed)
            continue;
        if (emu_state.wants_pause)
            return ts_interrupted;
        TS_TRY(ask_for_pause());
    }
    return ts_errorf(
        "The program keeps stopping inside a library. Disable its breakpoints and watchpoints.");
}

static bool is_stuck_here(const emu_tile *tile, uint32_t thread) {
    return emu_state.stop == TS_STOP_ONLY_FROZEN ? ts_mask_has(&tile->raw.frozen, thread) : true;
}

// The stop's subject, or the thread that last had the focus, or one near it.
static const ts_fiber *fitting_thread(void) {
    const ts_fiber *wish = emu_state.subject ?: this_run()->last_focus, *found = &emu_address->host;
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
    const ts_fiber *stopped = is_at_runtime_stop() ? NULL : emu_state.current;
    ts_fiber fiber = {0};
    if (stopped && stopped != &emu_address->host)
        this_run()->last_focus = stopped;
    if (stopped)
        TS_TRY(emu_read_fiber(stopped, &fiber));
    emu_note_stop_pc(fiber.context.general[TS_RIP]);
    TS_TRY(EMU_SET(has_stopped, true));
    TS_TRY(EMU_SET(has_debug_state, false)); // A copy may come before any thread has run again.
    return EMU_SET(attention, true);
}

ts_error emu_accept_stop(void) {
    TS_DEFER_CTRL_C;
    TS_TRY(mark_stop());
    if (!is_at_runtime_stop())
        return NULL;
    TS_TRY(emu_begin_snapshot());
    if (emu_state.stop != TS_STOP_HOST_RACE)
        TS_TRY(emu_switch_fiber(fitting_thread()));
    TS_TRY(EMU_SET(wants_pause, false));
    return EMU_SET(stop, TS_STOP_NONE);
}

ts_error emu_accept_early(bool only_catches, ts_stop_reason *accepted) {
    // A command that has resumed the program sees to its own stops.
    bool is_users = !this_run()->is_resumed && emu_state.stop != TS_STOP_LAUNCHED;
    bool is_wanted = !only_catches || emu_state.stop == TS_STOP_CAUGHT;
    *accepted = this_run()->accepted = is_users && is_wanted ? emu_state.stop : TS_STOP_NONE;
    return *accepted ? emu_accept_stop() : NULL;
}

// Whether the program has stopped in the middle of the runtime's work. A thread that the user has
// stepped into a library is where the user wants it.
static ts_error is_unsettled(bool *answer) {
    *answer = false;
    if (is_at_runtime_stop())
        return NULL;
    if (!emu_state.current) {
        *answer = true;
        return NULL;
    }
    bool is_host_busy = !emu_state.is_running && emu_state.current == &emu_address->host;
    if (emu_state.has_stopped || is_host_busy)
        return NULL;
    bool was_interrupted;
    int selected;
    TS_TRY(ts_process->was_interrupted(&was_interrupted));
    TS_TRY(ts_process->selected_thread(&selected));
    *answer = was_interrupted || selected != emu_state.thread_id;
    return NULL;
}

static ts_error pause_runtime(void) {
    bool was_interrupted;
    int selected, device = emu_state.thread_id;
    TS_TRY(ts_process->was_interrupted(&was_interrupted));
    TS_TRY(ts_process->selected_thread(&selected));
    TS_TRY(ask_for_pause());
    TS_TRY(ts_process->select_thread(device));
    TS_TRY(emu_run_to_runtime_stop());
    TS_TRY(emu_accept_stop());
    return selected == device || was_interrupted ? NULL : ts_process->select_thread(selected);
}

ts_error emu_settle(void) {
    bool must_settle;
    TS_TRY(is_unsettled(&must_settle));
    if (!must_settle)
        return NULL;
    if (this_run()->is_resumed)
        return ts_errorf("The tiles cannot be shown yet, because another `tile` command is still "
                         "moving them.");
    return pause_runtime();
}

// NULL where the debugger has said it all.
static const char *explanation_of(ts_stop_reason reason) {
    switch (reason) {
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

ts_error emu_hold(void) {
    TS_DEFER_CTRL_C;
    bool is_connected;
    ts_context context;
    int selected;
    TS_TRY(emu_try_to_connect(&is_connected));
    if (!is_connected || !emu_state.held_pc)
        return NULL;
    TS_TRY(ts_process->get_registers(emu_state.thread_id, &context, &(int64_t){0}));
    // Anywhere else, the thread runs a function that the user has called.
    if (context.general[TS_RIP] != emu_state.held_pc)
        return NULL;
    TS_TRY(ts_process->selected_thread(&selected));
    emu_state.held = emu_state.current;
    TS_TRY(emu_switch_fiber(NULL));
    return selected == emu_state.thread_id ? NULL : ts_process->select_thread(selected);
}

// A step of one instruction ends before the scheduler has noticed that the thread was held.
static ts_error return_to_held(ts_stop_reason *reason) {
    int selected;
    TS_TRY(ts_process->selected_thread(&selected));
    if (selected != emu_state.thread_id)
        return NULL;
    *reason = TS_STOP_STEP_FROZEN;
    return emu_switch_fiber(emu_state.held);
}

ts_error emu_after_stop(ts_stop_news *news) {
    bool is_fault, was_interrupted, must_settle = false;
    TS_TRY(emu_connect());
    TS_TRY(emu_pass_faults());
    TS_TRY(emu_note_signal(&is_fault));
    TS_TRY(ts_process->was_interrupted(&was_interrupted));
    ts_stop_reason reason = is_at_runtime_stop() ? emu_state.stop : this_run()->accepted;
    if (is_fault)
        reason = TS_STOP_FAULT;
    this_run()->accepted = TS_STOP_NONE;
    if (emu_state.held)
        TS_TRY(return_to_held(&reason));
    // A user who goes into the runtime an instruction at a time is left alone.
    if (was_interrupted) {
        // Ctrl-C may have caught the runtime before it could notice the stop before this one.
        emu_state.has_stopped = false;
        TS_TRY(is_unsettled(&must_settle));
    }
    TS_TRY(must_settle ? pause_runtime() : emu_accept_stop());
    if (emu_state.current == &emu_address->host)
        TS_TRY(emu_fill_shadows());
    const char *explanation = explanation_of(reason);
    if (reason == TS_STOP_RACE || reason == TS_STOP_HOST_RACE)
        TS_TRY(emu_explain_race(&explanation));
    if (!reason)
        TS_TRY(emu_explain_host_fault(&explanation));
    TS_TRY(ts_host->restore_focus());
    if (reason == TS_STOP_HOST_RACE && emu_state.current == &emu_address->host)
        TS_TRY(ts_host->focus(NULL));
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
    bool is_connected;
    *failure = NULL;
    TS_TRY(emu_try_to_connect(&is_connected));
    if (!is_connected)
        return error;
    TS_TRY(EMU_SET(stops_at_launch, false));
    if (*emu_state.launch_error && !is_at_runtime_stop())
        *failure = ts_format("%.*s", (int)sizeof emu_state.launch_error, emu_state.launch_error);
    TS_TRY(error);
    return emu_state.stop == TS_STOP_LAUNCHED ? emu_accept_stop() : emu_after_stop(news);
}

// The commands that move one tile.
#include "cmdline/settings.h"
#include "commands/breakpoints.h"
#include "commands/catch_stops.h"
#include "commands/displays.h"
#include "commands/focus.h"
#include "commands/news.h"
#include "commands/skipped_traces.h"
#include "engine/focus.h"
#include "render/run.h"
#include "tilescope/scripting.h"
#include "tilescope/session.h"

static ts_error publish(const ts_run_report *report) {
    TS_TRY(ts_scripting->set_result("outcome", ts_outcome_names[report->outcome], 0));
    TS_TRY(ts_scripting->set_result("arrived", NULL, report->arrived));
    TS_TRY(ts_scripting->set_result("exited", NULL, report->exited));
    return ts_scripting->set_result("elsewhere", NULL, report->elsewhere);
}

// Without a step kind, it runs to the operand.
static ts_error move(ts_call *call, const ts_step_kind *step_kind) {
    ts_run_request request = {&call->selector, .trace = ts_write_trace,
                              .explain_catch = ts_explain_catch};
    ts_run_report report;
    TS_TRY(
        ts_parse_seconds(ts_given(call, TS_OPTION_TIMEOUT) ?: ts_setting_value(TS_SETTING_TIMEOUT),
                         &request.timeout_seconds));
    ts_remember_catch(NULL);
    TS_TRY(step_kind ? ts_step_tile(&request, *step_kind, &report)
                     : ts_run_to(&request, call->operand, &report));
    ts_note_tile_run(&report);
    call->moved = TS_PROGRAM_MOVED;
    call->draw_displays = ts_draw_displays;
    if (!report.is_catch)
        ts_remember_catch(NULL);
    TS_TRY(publish(&report));
    if (call->json)
        ts_run_json(call->json, &report);
    else
        ts_run_text(&call->page, &report);
    return NULL;
}

static ts_error run_to(ts_call *call) {
    return move(call, NULL);
}

static ts_error run_next(ts_call *call) {
    return move(call, &(ts_step_kind){TS_OVER_LINE});
}

static ts_error run_step(ts_call *call) {
    return move(call, &(ts_step_kind){TS_INTO_LINE});
}

static ts_error run_barrier(ts_call *call) {
    return move(call, &(ts_step_kind){TS_TO_BARRIER});
}

static ts_error run_enter(ts_call *call) {
    ts_host_state state;
    ts_slot slot;
    TS_TRY(ts_host->state(&state));
    bool is_on_gpu = false;
    if (state.has_program)
        TS_TRY(ts_host->focused(&slot, &is_on_gpu));
    if (!state.has_program || state.is_dump || is_on_gpu)
        return ts_errorf(
            "`tile enter` begins on a host line that launches a kernel. Stop there first.");
    const char *failure;
    ts_stop_news news = {0};
    TS_TRY(ts_run_into_launch(&failure, &news));
    TS_TRY(ts_tell_news(&news));
    ts_thread focused = {0};
    bool has_target = false;
    if (!failure)
        TS_TRY(ts_try_look(&has_target));
    if (has_target)
        TS_TRY(ts_focused_thread(&focused));
    if (!focused.tile) {
        TS_TRY(ts_host->announce(call->json, true));
        if (failure)
            return ts_errorf(
                "The launch failed with %s. Check its grid, tile size and shared memory.", failure);
        return ts_errorf(
            "The line has run, but no kernel has begun. Use `tile enter` on the line of the "
            "launch.");
    }
    // A kernel's entry only saves its arguments.
    ts_frame place;
    TS_TRY(ts_thread_frame(focused, &place));
    if (!ts_target->cannot_run && place.line && place.pc == focused.tile->launch->entry) {
        ts_run_request request = {&call->selector, 1, ts_write_trace, ts_explain_catch};
        TS_TRY(ts_step_tile(&request, TS_OVER_LINE, &(ts_run_report){0}));
    }
    call->moved = TS_PROGRAM_MOVED;
    call->draw_displays = ts_draw_displays;
    return ts_describe_focus(call);
}

#define MOTION_OPTIONS (TS_TAKES(TILE) | TS_TAKES(KERNEL) | TS_TAKES(TIMEOUT) | TS_TAKES(ALL))
#define MOTION_RESULTS "outcome", "arrived", "exited", "elsewhere"

const ts_command ts_run_to_command = {
    .name = "run-to",
    .usage = "[LOCATION]",
    .operand = TS_LOCATION,
    .options = MOTION_OPTIONS,
    .results = {MOTION_RESULTS},
    .moves_program = true,
    .summary = "Run the focused tile until all its threads stand at a location.",
    .details =
        "No other tile moves, but for those of its cluster when it waits for them. They move as "
        "far as it needs, and the result names them. Without a location it runs to the cursor: the "
        "line last given to "
        "`list`. Threads that already stand there stay.\n"
        "A warp stops as soon as any of its threads arrives, so a line in one arm of a branch "
        "gives a partial outcome. The run also ends at a breakpoint, at a fault, at Ctrl-C, "
        "and when the tile waits for one that is standing still. A breakpoint's condition, ignore "
        "count and commands apply, and a `continue` among the commands goes on with this run.\n"
        "In optimised code, a line that has no code is refused.",
    .examples = {"ring_sum.cu:16", "--tile 7 helper", ""},
    .run = run_to,
};

const ts_command ts_next_command = {
    .name = "next",
    .options = MOTION_OPTIONS,
    .results = {MOTION_RESULTS},
    .moves_program = true,
    .summary = "Move the whole focused tile by one line, over calls.",
    .details =
        "Other tiles move only as in `tile run-to`. Each warp goes from the line of its active "
        "threads to the next line "
        "that they reach. After a branch that splits a warp, its other threads are reported as "
        "elsewhere; they run when the active ones wait for them, and stop at the same line if "
        "they get there. The outcomes are those of `tile run-to`.",
    .examples = {"", "--tile 3"},
    .run = run_next,
};

const ts_command ts_step_command = {
    .name = "step",
    .options = MOTION_OPTIONS,
    .results = {MOTION_RESULTS},
    .moves_program = true,
    .summary = "Move the whole focused tile by one line, into calls.",
    .details = "It is `tile next`, but enters inlined functions, and direct calls that have line "
               "information.",
    .examples = {""},
    .run = run_step,
};

const ts_command ts_barrier_command = {
    .name = "barrier",
    .options = MOTION_OPTIONS,
    .results = {MOTION_RESULTS},
    .moves_program = true,
    .summary = "Move the whole focused tile to its next barrier.",
    .details =
        "Each warp stops just before the next barrier on its own path, so all that was written "
        "before it can be read. Warps that stand at a barrier pass it first.",
    .examples = {""},
    .run = run_barrier,
};

const ts_command ts_enter_command = {
    .name = "enter",
    .works_without_gpu = true,
    .moves_program = true,
    .summary = "Step from a host line into the kernel that it launches.",
    .details =
        "The launch may be `<<<...>>>`, a runtime or driver call, or lie inside a function that "
        "the "
        "line calls. The host runs on until a kernel begins, so one that was queued earlier is "
        "entered first. If the launch fails, the command gives CUDA's error. `tile focus host` "
        "goes back.",
    .examples = {""},
    .run = run_enter,
};

// The commands that set tile breakpoints and traces.
#include "commands/breakpoints.h"

#include "cmdline/command.h"
#include "cmdline/saved.h"
#include "commands/file_names.h"
#include "commands/trace_files.h"
#include "engine/requests.h"
#include "expr/lexer.h"
#include "model/format.h"
#include "tilescope/scripting.h"
#include "tilescope/session.h"

#include <string.h>

ts_error ts_list_breakpoints(ts_call *call, const char *noun, const char *plural) {
    ts_tile_breakpoints all;
    TS_TRY(ts_list_tile_breakpoints(&all));
    ts_table table = {0};
    ts_table_heading(&table, "number", true);
    ts_table_heading(&table, "threads matched", true);
    ts_table_heading(&table, "where", false);
    if (call->json)
        ts_json_open(call->json, ts_equal(noun, "catch") ? plural : "breakpoints", '[');
    TS_EACH (entry, all) {
        const ts_tile_breakpoint *each = *entry;
        if (!ts_equal(ts_breakpoint_noun(each), noun))
            continue;
        ts_table_cell(&table, ts_format("%d", each->number), NULL);
        ts_table_cell(&table, ts_format("%lu", ts_counts_of(each)->matches), NULL);
        ts_table_cell(&table, each->arguments, NULL);
        if (!call->json)
            continue;
        ts_json_open(call->json, NULL, '{');
        ts_json_count(call->json, "number", each->number);
        ts_json_count(call->json, "matches", ts_counts_of(each)->matches);
        ts_json_string(call->json, "arguments", each->arguments);
        ts_json_close(call->json, '}');
    }
    if (call->json)
        ts_json_close(call->json, ']');
    else if (table.rows.count)
        ts_table_draw(&call->page, &table);
    else
        ts_addf(call->page.text, "There are no tile %s.\n", plural);
    return NULL;
}

static bool is_adjusted_as(const ts_call *call, const ts_adjustments *now) {
    const ts_strings *wanted = &call->values[TS_OPTION_DO];
    bool same = now->is_enabled == !ts_given(call, TS_OPTION_DISABLED) &&
                now->commands.count == wanted->count;
    for (size_t index = 0; same && index < wanted->count; index++)
        same = ts_equal(now->commands.items[index], wanted->items[index]);
    return same;
}

ts_error ts_find_duplicate(const ts_call *call, bool *exists) {
    ts_tile_breakpoints all = {0};
    *exists = false;
    if (ts_given(call, TS_OPTION_SAVED))
        TS_TRY(ts_list_tile_breakpoints(&all));
    TS_EACH (each, all) {
        ts_adjustments now;
        if (!ts_repeats(call, (*each)->saved_arguments))
            continue;
        TS_TRY(ts_scripting->adjustments((*each)->number, &now));
        *exists |= is_adjusted_as(call, &now);
    }
    return NULL;
}

static ts_error adjust(const ts_call *call, int number) {
    ts_adjustments wanted = {!ts_given(call, TS_OPTION_DISABLED), call->values[TS_OPTION_DO]};
    if (wanted.is_enabled && !wanted.commands.count)
        return NULL;
    return ts_explain(ts_scripting->adjust(number, &wanted),
                      "Breakpoint %d is set, but without its commands: ", number);
}

// cuda-gdb numbers a kernel when it first stops in it, so a number that is still to come names no
// launch in particular. The emulator numbers every launch.
static ts_error check_kernel(uint32_t wanted) {
    ts_tiles tiles = {0};
    ts_text running = {0};
    uint32_t number = 0;
    bool has_target;
    TS_TRY(ts_try_look(&has_target));
    if (!has_target) // The program has not started, or not yet used the GPU.
        return NULL;
    TS_TRY(ts_target->tiles(&tiles));
    TS_EACH (tile, tiles) {
        if (tile > tiles.items && tile[-1]->launch == tile[0]->launch)
            continue;
        TS_TRY(ts_kernel_number(*tile, &number));
        if (number == wanted)
            return NULL;
        ts_addf(&running, "%s%u", running.length ? ", " : "", number);
    }
    if (ts_target->kernel_number && wanted >= number)
        return NULL;
    if (!running.length)
        return ts_errorf("Kernel %u is not running, nor is any other. Leave out --kernel.", wanted);
    return ts_errorf("Kernel %u is not running. Leave out --kernel, or give it one of: %s.", wanted,
                     ts_string(&running));
}

static ts_error check_launches(const ts_selector *selector) {
    bool is_emulated;
    TS_TRY(ts_uses_emulator(&is_emulated));
    if (is_emulated || !ts_names_launches(&selector->launches))
        return NULL;
    return ts_explain(ts_require_gates(), "--launch needs the launches to be counted. ");
}

ts_error ts_set_breakpoint(const ts_call *call, ts_tile_breakpoint *wanted, bool *is_pending) {
    bool is_saved = ts_given(call, TS_OPTION_SAVED);
    if (call->selector.has_kernel && !is_saved)
        TS_TRY(check_kernel(call->selector.kernel));
    if (!is_saved)
        TS_TRY(check_launches(&call->selector));
    wanted->arguments = ts_lasting_arguments(call);
    wanted->saved_arguments = wanted->saved_arguments ?: wanted->arguments;
    wanted->selector = call->selector;
    // Reading a saved file must not cost the lines of an earlier run.
    wanted->adds_to_file = is_saved;
    TS_TRY(wanted->path ? ts_choose_trace_file(wanted) : NULL);
    TS_TRY(ts_add_tile_breakpoint(wanted, is_pending));
    TS_TRY(wanted->path ? ts_create_trace_file(wanted) : NULL);
    return adjust(call, wanted->number);
}

ts_error ts_advise(ts_call *call, const char *advice) {
    if (call->json)
        return ts_host->notice(advice);
    ts_addf(call->page.text, "%s\n", advice);
    return NULL;
}

ts_error ts_advise_on_speed(ts_call *call, const ts_gate_request *request) {
    if (!ts_run_would_speed_up(request))
        return NULL;
    return ts_advise(call, "Its code is already loaded, so threads must stop to be tested. It will "
                           "be faster after `run`.");
}

static ts_error add(ts_call *call, ts_tile_breakpoint *wanted) {
    ts_host_state state;
    ts_gate_request request;
    bool is_pending, exists;
    TS_TRY(ts_find_duplicate(call, &exists));
    if (exists)
        return NULL;
    TS_TRY(ts_host->state(&state));
    if (state.is_dump && !ts_given(call, TS_OPTION_SAVED))
        return ts_errorf("A core dump cannot run. Load the program itself to set a breakpoint.");
    if (!*wanted->location)
        return ts_errorf("A location is missing. Give one, such as kernel.cu:16.");
    TS_TRY(ts_set_breakpoint(call, wanted, &is_pending));
    if (call->json) {
        ts_json_count(call->json, "number", wanted->number);
        ts_json_bool(call->json, "pending", is_pending);
    } else {
        ts_addf(call->page.text, "Tile %s %d at %s%s.\n", ts_breakpoint_noun(wanted),
                wanted->number, ts_fit(wanted->location, SIZE_MAX),
                is_pending ? ", pending until its code is loaded" : "");
    }
    if (!state.has_devices || state.is_dump)
        return NULL;
    TS_TRY(ts_gate_request_of(wanted->number, &request));
    return ts_advise_on_speed(call, &request);
}

bool ts_only_lists_breakpoints(const ts_call *call) {
    const ts_selector *selector = &call->selector;
    return !*call->operand && !selector->tiles.given && !selector->threads.given &&
           !selector->where && !selector->launches.given && !selector->kernel_name;
}

static ts_error run_break(ts_call *call) {
    return ts_only_lists_breakpoints(call)
               ? ts_list_breakpoints(call, "breakpoint", "breakpoints")
               : add(call, &(ts_tile_breakpoint){.location = call->operand});
}

static ts_error choose_destination(const ts_call *call, ts_tile_breakpoint *trace) {
    const ts_option options[] = {[TS_TO_TEXT] = TS_OPTION_OUTPUT,
                                 [TS_TO_CSV] = TS_OPTION_CSV,
                                 [TS_TO_JSON_LINES] = TS_OPTION_JSONL};
    for (ts_destination destination = TS_TO_TEXT; destination < TS_COUNT(options); destination++) {
        if (!ts_given(call, options[destination]))
            continue;
        if (trace->path)
            return ts_errorf(
                "A trace writes to one file. Give only one of --output, --csv and --jsonl.");
        TS_TRY(ts_given_file(call, options[destination], &trace->path));
        trace->destination = destination;
    }
    return NULL;
}

static ts_error run_trace(ts_call *call) {
    if (ts_only_lists_breakpoints(call))
        return ts_list_breakpoints(call, "trace", "traces");
    const char *rest = strchr(call->operand, '"');
    if (!rest)
        return ts_errorf("The format is missing. Write: tile trace LOCATION \"FORMAT\", E...");
    const char *location = ts_trim(call->operand, rest - call->operand);
    size_t length = strlen(location);
    ts_tile_breakpoint trace = {
        .kind = TS_GATE_TRACE,
        .location = ts_trim(location, length - (length && location[length - 1] == ','))};
    TS_TRY(ts_take_format(&rest, &trace.format));
    rest = ts_skip_space(rest);
    if (*rest && *rest != ',')
        return ts_errorf("A comma is missing after the format. Add it.");
    if (*rest)
        TS_TRY(ts_split_expressions(rest + 1, &trace.expressions));
    TS_TRY(ts_check_format(trace.format, trace.expressions.count));
    TS_TRY(choose_destination(call, &trace));
    return add(call, &trace);
}

const ts_command ts_break_command = {
    .name = "break",
    .usage = "[LOCATION]",
    .operand = TS_LOCATION,
    .options = TS_BREAKPOINT_OPTIONS,
    .whole_grid = true,
    .works_without_gpu = true,
    .summary = "Stop at a location when the chosen threads arrive there.",
    .details =
        "It works before `run`, and waits for code that is not loaded yet. It is one of the "
        "debugger's "
        "breakpoints, so `info breakpoints`, `disable`, `delete` and `commands` apply. Without a "
        "location, the command lists the tile breakpoints.\n"
        "The focus goes to the first thread that matches, and all that matched at that stop are "
        "named. A thread in which the condition cannot be evaluated does not match, and the first "
        "such thread is reported. Naming the "
        "tiles with --tile is far faster than a condition on blockIdx.\n"
        "Each kernel's launches count from 0, and a graph's replay launches its kernels again. "
        "--in-kernel chooses among the kernels that share a device function.",
    .examples = {"ring_sum.cu:23 --tile 1500", "train.cu:21 --tile 70001 --launch 150",
                 "ring_sum.cu:16 --tile 3 --thread 40 --where \"i == 5\"", ""},
    .run = run_break,
};

const ts_command ts_trace_command = {
    .name = "trace",
    .usage = "[LOCATION \"FORMAT\", E...]",
    .operand = TS_LOCATION,
    .options = TS_BREAKPOINT_OPTIONS | TS_TAKES(OUTPUT) | TS_TAKES(CSV) | TS_TAKES(JSONL),
    .whole_grid = true,
    .works_without_gpu = true,
    .summary = "Print from each chosen thread as it passes a location, and go on.",
    .details =
        "Each line begins with the file, line, tile and thread. The format is printf's, with %d, "
        "%u, "
        "%x, %o, %c, %f, %e, %g, %a and %p; %s shows any value as a table does, and so does a "
        "conversion that does not suit its value. A trace is a breakpoint too, and is disabled and "
        "deleted like one. Without a location, the command lists the traces.\n"
        "A file keeps an earlier trace until the first new line replaces it. Traces can share a "
        "file; in CSV it has a column for each of their expressions.",
    .examples = {"ring_sum.cu:23 \"sum=%g\", sum --tile 3 --thread 0-3",
                 "--csv sums.csv --thread 0 ring_sum.cu:23 \"%d %f\", gid, sum"},
    .run = run_trace,
};

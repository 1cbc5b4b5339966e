#include "base/output.h"
#include "cmdline/arguments.h"
#include "cmdline/saved.h"
#include "commands/breakpoints.h"
#include "commands/displays.h"
#include "commands/saved_flags.h"
#include "engine/breakpoints.h"
#include "tilescope/scripting.h"

#include <string.h>

// In the file's order: what cannot be refused comes first.
enum { DISPLAYS, FLAGS, BREAKPOINTS, CATCHES, PARTS };

static ts_error save_displays(ts_strings *lines) {
    ts_strings displays = ts_display_arguments();
    TS_EACH (arguments, displays) {
        ts_call call;
        TS_TRY(ts_parse_call(&ts_display_command, *arguments, &call));
        *TS_PUSH(ts_scratch, *lines) = ts_saved_line(&call);
    }
    return NULL;
}

static ts_error save_breakpoint(const ts_tile_breakpoint *breakpoint, ts_strings *lines,
                                uint32_t *format) {
    ts_call call;
    ts_adjustments now;
    TS_TRY(ts_parse_call(ts_is_catch(breakpoint) ? &ts_catch_command
                         : breakpoint->format    ? &ts_trace_command
                                                 : &ts_break_command,
                         breakpoint->saved_arguments, &call));
    *format = TS_MAX(*format, ts_saved_format(&call));
    TS_TRY(ts_scripting->adjustments(breakpoint->number, &now));
    // Until a kernel is loaded, the debugger moves its lines to the next one of the host's.
    const char *colon = now.location ? strrchr(now.location, ':') : NULL;
    if (colon && *breakpoint->location &&
        !breakpoint->location[strspn(breakpoint->location, "0123456789")])
        now.location =
            ts_format("%.*s:%s", (int)(colon - now.location), now.location, breakpoint->location);
    // A bare line number or an offset would mean another place in another session.
    if (now.location && !breakpoint->location[strspn(breakpoint->location, "+-0123456789")])
        call.operand = ts_format("%s%s", now.location, call.operand + strlen(breakpoint->location));
    if (now.commands.count > TS_MAX_COMMANDS)
        return ts_errorf("Breakpoint %d has more than %d commands. Move them into a script.",
                         breakpoint->number, TS_MAX_COMMANDS);
    call.values[TS_OPTION_JSON].count = 0;
    call.values[TS_OPTION_DO] = now.commands;
    if (!now.is_enabled)
        *TS_PUSH(ts_scratch, call.values[TS_OPTION_DISABLED]) = "";
    *TS_PUSH(ts_scratch, *lines) = ts_saved_line(&call);
    return NULL;
}

static ts_error read_path(const char *operand, const char **path) {
    size_t length = strlen(operand);
    bool is_quoted = length > 1 && strchr("\"'", *operand) && operand[length - 1] == *operand;
    *path = is_quoted ? ts_substring(ts_scratch, operand + 1, length - 2) : operand;
    if (!**path)
        return ts_errorf("A file is missing. Give one: `tile save bug.tile`.");
    const char *extension = strrchr(*path, '.');
    if (ts_equal(extension, ".py") || ts_equal(extension, ".scm"))
        return ts_errorf("GDB would read a %s file as a program. Choose another ending.",
                         extension);
    return NULL;
}

static ts_error run_save(ts_call *call) {
    const char *path;
    ts_strings parts[PARTS] = {0};
    TS_TRY(read_path(call->operand, &path));
    TS_TRY(save_displays(&parts[DISPLAYS]));
    ts_save_flags(&parts[FLAGS]);
    ts_tile_breakpoints breakpoints;
    TS_TRY(ts_list_tile_breakpoints(&breakpoints));
    size_t traces = 0, catches = 0;
    uint32_t format = 1;
    TS_EACH (breakpoint, breakpoints) {
        traces += (*breakpoint)->kind == TS_GATE_TRACE;
        TS_TRY(save_breakpoint(*breakpoint,
                               &parts[ts_is_catch(*breakpoint) ? CATCHES : BREAKPOINTS], &format));
        catches += ts_is_catch(*breakpoint);
    }
    if (!parts[DISPLAYS].count && !parts[FLAGS].count && !breakpoints.count)
        return ts_errorf("There are no tile displays, flags, breakpoints, traces or catches, so "
                         "nothing was written.");
    ts_text script = {0};
    ts_addf(&script,
            "# Saved by Tilescope, in format %u. Read it with `source`, or LLDB's `command "
            "source`.\n",
            format);
    for (ts_strings *part = parts; part < parts + PARTS; part++)
        TS_EACH (line, *part)
            ts_addf(&script, "%s\n", *line);
    TS_TRY(ts_write_output(path, TS_FILE_SAVED, script.data, script.length));
    if (call->json) {
        ts_json_string(call->json, "file", path);
        ts_json_count(call->json, "format", format);
        ts_json_count(call->json, "displays", parts[DISPLAYS].count);
        ts_json_bool(call->json, "flags", parts[FLAGS].count);
        ts_json_count(call->json, "breakpoints", breakpoints.count - traces - catches);
        ts_json_count(call->json, "traces", traces);
        ts_json_count(call->json, "catches", catches);
    } else {
        ts_addf(call->page.text, "Saved %s, %s, %s%s and %s to %s.\n",
                ts_plural(parts[DISPLAYS].count, "display"),
                ts_plural(breakpoints.count - traces - catches, "breakpoint"),
                ts_plural(traces, "trace"),
                catches ? ts_format(", %zu %s", catches, catches > 1 ? "catches" : "catch") : "",
                parts[FLAGS].count ? "the flags" : "no flags", ts_fit(path, SIZE_MAX));
    }
    return NULL;
}

const ts_command ts_save_command = {
    .name = "save",
    .usage = "FILE",
    .operand = TS_WORDS,
    .works_without_gpu = true,
    .summary = "Write the displays, flags, tile breakpoints, traces and catches to a script.",
    .details = "`source FILE` reads it back, or in LLDB `command source FILE`. That also works "
               "before `run`: displays wait for a stop in a kernel, and flags for a launch of "
               "theirs. Breakpoints keep their commands, and stay disabled if they were.",
    .examples = {"bug.tile"},
    .run = run_save,
};

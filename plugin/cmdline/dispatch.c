#include "cmdline/dispatch.h"

#include "cmdline/arguments.h"
#include "cmdline/settings.h"
#include "commands/breakpoints.h"
#include "commands/displays.h"
#include "commands/tables.h"
#include "commands/waiting_flags.h"
#include "session/interrupts.h"
#include "tilescope/scripting.h"
#include "tilescope/session.h"

// Without a terminal there is no height to fit, but a full GPU's rows would bury a log.
enum { ROWS_WITHOUT_TERMINAL = 100, ROWS_FOR_TITLE_AND_PROMPT = 6, FEWEST_ROWS = 4 };

static uint64_t motions;

static ts_page page_for(const ts_call *call, ts_text *text) {
    ts_screen screen = TS_UNCHECKED(ts_screen, ts_host->screen);
    const char *colour = ts_setting_value(TS_SETTING_COLOUR);
    bool has_colour = ts_equal(colour, "auto") ? screen.has_colour : ts_equal(colour, "on");
    ts_page page = {text, SIZE_MAX, SIZE_MAX, has_colour, ts_given(call, TS_OPTION_ALL)};
    if (page.shows_all)
        return page;
    size_t rows = !screen.rows ? ROWS_WITHOUT_TERMINAL
                               : TS_MAX(screen.rows, ROWS_FOR_TITLE_AND_PROMPT + FEWEST_ROWS) -
                                     ROWS_FOR_TITLE_AND_PROMPT;
    page.columns = ts_setting_size(TS_SETTING_COLUMNS, screen.columns ?: SIZE_MAX);
    page.rows = ts_setting_size(TS_SETTING_ROWS, rows);
    return page;
}

// Leaves the output in the call's page.
static ts_error handle(ts_call *call, ts_error (*handler)(ts_call *call), bool as_json) {
    ts_text *text = TS_NEW(ts_scratch, ts_text, 1);
    call->page = page_for(call, text);
    if (as_json || ts_given(call, TS_OPTION_JSON)) {
        call->json = ts_copy(ts_scratch, &(ts_json){text, false}, sizeof(ts_json));
        ts_json_open(call->json, NULL, '{');
        ts_json_count(call->json, "schema", TS_JSON_SCHEMA);
        ts_json_string(call->json, "command", call->command->name);
    }
    if (!call->command->works_without_gpu)
        TS_TRY(ts_look() ?: ts_place_waiting_flags());
    ts_error error = handler(call), returning = ts_host->restore_focus();
    TS_TRY(error ?: returning);
    if (call->json) {
        ts_json_close(call->json, '}');
        ts_add(text, "\n");
    }
    return NULL;
}

ts_error ts_perform(const ts_command *command, const char *arguments,
                    ts_error (*handler)(ts_call *call), ts_call *call) {
    TS_TRY(ts_parse_call(command, arguments, call));
    TS_TRY(handle(call, handler, false));
    ts_host->write(ts_in_chosen_characters(ts_string(call->page.text)));
    return NULL;
}

// Without `json` it prints.
static ts_error run(const ts_command *command, const char *arguments, const char **json) {
    ts_call call;
    if (json) {
        TS_TRY(ts_parse_call(command, arguments, &call));
        TS_TRY(handle(&call, command->run, true));
        *json = ts_string(call.page.text);
    } else {
        TS_TRY(ts_perform(command, arguments, command->run, &call));
    }
    motions += call.moved == TS_PROGRAM_MOVED;
    if (call.moved)
        TS_TRY(ts_host->announce(call.json, call.moved == TS_PROGRAM_MOVED));
    if (call.moved == TS_PROGRAM_MOVED && !call.json)
        ts_draw_displays();
    return call.failure;
}

ts_error ts_query_command(const ts_command *command, const char *arguments, const char **json) {
    for (size_t index = 0; index < TS_COUNT(command->results) && command->results[index]; index++)
        ts_scripting->clear_result(command->results[index]);
    if (json)
        *json = NULL;
    ts_error error = run(command, arguments, json);
    if (command->finish && !json)
        command->finish(error != NULL);
    return error;
}

ts_error ts_run_command(const ts_command *command, const char *arguments) {
    return ts_query_command(command, arguments, NULL);
}

uint64_t ts_motion_count(void) {
    return motions;
}

ts_error ts_tell_news(const ts_stop_news *news) {
    if (news->explanation)
        TS_TRY(ts_host->write(ts_format("%s\n", news->explanation)));
    if (news->is_stuck)
        TS_TRY(ts_host->execute("tile triage", NULL));
    return news->has_moved_focus ? ts_host->execute("tile focus", NULL) : NULL;
}

void ts_notify(ts_event event) {
    motions += event != TS_CODE_CHANGED && event != TS_BREAKPOINTS_CHANGED;
    if (event == TS_PROGRAM_GONE || event == TS_PROGRAM_DROPPED) {
        if (event == TS_PROGRAM_GONE) {
            TS_ALLOW_CTRL_C;
            ts_report_unhit();
        }
        ts_reset_breakpoint_counts();
        ts_forget_program();
        ts_forget_display_values();
        ts_forget_autos();
    } else if (event == TS_DETACHING) {
        ts_forget_program();
    } else if (event == TS_CODE_CHANGED) {
        ts_forget_code();
        ts_arm_breakpoints();
    } else if (event == TS_BREAKPOINTS_CHANGED) {
        ts_arm_breakpoints();
    } else if (event == TS_PROXY_STOPPED) {
        ts_announce_proxy_stop();
    } else {
        ts_count_stop();
        // The stops that a command causes are its own to announce.
        if (ts_is_nested())
            return;
        ts_stop_news news;
        ts_error error = ts_after_stop(&news) ?: ts_tell_news(&news);
        if (error)
            ts_host->notice(error->message);
        ts_report_matches();
        ts_offer_waiting_flags();
        ts_draw_displays();
    }
}

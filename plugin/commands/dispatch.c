#include "commands/dispatch.h"

#include "commands/arguments.h"
#include "commands/breakpoints.h"
#include "commands/displays.h"
#include "commands/tables.h"

// Without a terminal there is no height to fit, but a full GPU's rows would bury a log.
enum { ROWS_WITHOUT_TERMINAL = 100, ROWS_FOR_TITLE_AND_PROMPT = 6, FEWEST_ROWS = 4 };

static ts_page page_for(const ts_call *call, ts_text *text) {
    ts_screen screen = ts_host->screen();
    ts_page page = {text, SIZE_MAX, SIZE_MAX, screen.has_colour, ts_given(call, TS_OPTION_ALL)};
    if (page.shows_all)
        return page;
    page.columns = screen.columns ?: SIZE_MAX;
    page.rows = !screen.rows ? ROWS_WITHOUT_TERMINAL
                             : TS_MAX(screen.rows, ROWS_FOR_TITLE_AND_PROMPT + FEWEST_ROWS) -
                                   ROWS_FOR_TITLE_AND_PROMPT;
    return page;
}

ts_error ts_perform(const ts_command *command, const char *arguments,
                    ts_error (*handler)(ts_call *call), ts_call *call) {
    TS_TRY(ts_parse_call(command, arguments, call));
    ts_text *text = TS_NEW(ts_scratch, ts_text, 1);
    call->page = page_for(call, text);
    if (ts_given(call, TS_OPTION_JSON)) {
        call->json = ts_copy(ts_scratch, &(ts_json){text, false}, sizeof(ts_json));
        ts_json_open(call->json, NULL, '{');
        ts_json_count(call->json, "schema", TS_JSON_SCHEMA);
        ts_json_string(call->json, "command", command->name);
    }
    if (!command->works_without_gpu)
        TS_TRY(ts_look());
    ts_error error = handler(call), returning = ts_host->give_back();
    TS_TRY(error ?: returning);
    if (call->json) {
        ts_json_close(call->json, '}');
        ts_add(text, "\n");
    }
    ts_host->write(ts_string(text));
    return NULL;
}

ts_error ts_run_command(const ts_command *command, const char *arguments) {
    ts_call call;
    ts_error error = ts_perform(command, arguments, command->run, &call);
    if (!error && call.moved)
        error = ts_host->announce(call.json, call.moved == TS_PROGRAM_MOVED);
    if (!error && call.moved == TS_PROGRAM_MOVED && !call.json)
        ts_draw_displays();
    return error;
}

void ts_notify(ts_event event) {
    if (event == TS_PROGRAM_GONE) {
        ts_report_unhit();
        ts_forget_program();
        ts_forget_display_values();
        ts_forget_autos();
    } else if (event == TS_DETACHING) {
        ts_forget_program();
    } else if (event == TS_CODE_CHANGED) {
        ts_forget_code();
        ts_arm_breakpoints();
    } else {
        ts_count_stop();
        // The stops that a command causes are its own to announce.
        if (ts_is_nested())
            return;
        ts_after_stop();
        ts_report_matches();
        ts_draw_displays();
    }
}

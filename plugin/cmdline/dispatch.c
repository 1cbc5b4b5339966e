#include "cmdline/dispatch.h"

#include "cmdline/arguments.h"
#include "cmdline/settings.h"
#include "engine/waiting_flags.h"
#include "tilescope/scripting.h"
#include "tilescope/session.h"

// Without a terminal there is no height to fit, but a full GPU's rows would bury a log.
enum { ROWS_WITHOUT_TERMINAL = 100, ROWS_FOR_TITLE_AND_PROMPT = 6, FEWEST_ROWS = 4 };

// A user's function can run a command inside a command, and must not do so without end.
enum { MOST_NESTED_COMMANDS = 8 };

static struct {
    int depth;
    // It holds until the next outermost command. Else each level would try again for each thread.
    bool is_too_deep;
} nesting;

static ts_error open_page(ts_call *call) {
    ts_screen screen;
    TS_TRY(ts_host->screen(&screen));
    const char *colour = ts_setting_value(TS_SETTING_COLOUR);
    bool has_colour = ts_equal(colour, "auto") ? screen.has_colour : ts_equal(colour, "on");
    call->page = (ts_page){TS_NEW(ts_scratch, ts_text, 1), SIZE_MAX, SIZE_MAX, has_colour,
                           ts_given(call, TS_OPTION_ALL)};
    if (call->page.shows_all)
        return NULL;
    size_t rows = !screen.rows ? ROWS_WITHOUT_TERMINAL
                               : TS_MAX(screen.rows, ROWS_FOR_TITLE_AND_PROMPT + FEWEST_ROWS) -
                                     ROWS_FOR_TITLE_AND_PROMPT;
    call->page.columns = ts_setting_size(TS_SETTING_COLUMNS, screen.columns ?: SIZE_MAX);
    call->page.rows = ts_setting_size(TS_SETTING_ROWS, rows);
    return NULL;
}

static ts_error check_nesting(const ts_command *command) {
    if (command->moves_program && ts_is_nested())
        return ts_errorf("`tile %s` cannot run inside another tile command, which needs the "
                         "program to stay as it is. Run it afterwards.",
                         command->name);
    if (!ts_is_nested())
        nesting.is_too_deep = false;
    nesting.is_too_deep |= nesting.depth == MOST_NESTED_COMMANDS;
    if (nesting.is_too_deep)
        return ts_errorf("Tile commands are nested %d deep. Check for a function or a hook that "
                         "runs the command which calls it.",
                         MOST_NESTED_COMMANDS);
    return NULL;
}

static void end_command(void *unused) {
    (void)unused;
    nesting.depth--;
}

static ts_error call_handler(ts_call *call, ts_handler *handler) {
    const ts_command *command = call->command;
    TS_TRY(check_nesting(command));
    nesting.depth++;
    TS_ON_EXIT(end_command, NULL);
    if (!command->works_without_gpu)
        TS_TRY(ts_look() ?: ts_place_waiting_flags());
    uint64_t motions = ts_motion_count();
    TS_TRY(handler(call));
    if (!command->moves_program && ts_motion_count() != motions)
        return ts_errorf("The program moved while `tile %s` was reading it. Use only functions "
                         "that leave it still.",
                         command->name);
    return NULL;
}

// Leaves the output in the call's page.
static ts_error handle(ts_call *call, ts_handler *handler, bool as_json) {
    TS_TRY(open_page(call));
    ts_text *text = call->page.text;
    if (as_json || ts_given(call, TS_OPTION_JSON)) {
        call->json = ts_copy(ts_scratch, &(ts_json){text, false}, sizeof(ts_json));
        ts_json_open(call->json, NULL, '{');
        ts_json_count(call->json, "schema", TS_JSON_SCHEMA);
        ts_json_string(call->json, "command", call->command->name);
    }
    ts_error error = call_handler(call, handler), restoring = ts_host->restore_focus();
    TS_TRY(error ?: restoring);
    if (call->json) {
        ts_json_close(call->json, '}');
        ts_add(text, "\n");
    }
    return NULL;
}

ts_error ts_perform(ts_call *call, ts_handler *handler) {
    TS_TRY(handle(call, handler, false));
    return ts_host->write(ts_in_chosen_characters(ts_string(call->page.text)));
}

// Without `json` it prints.
static ts_error run(const ts_command *command, const char *arguments, const char **json) {
    ts_call call;
    for (size_t index = 0; index < TS_COUNT(command->results) && command->results[index]; index++)
        TS_TRY(ts_scripting->clear_result(command->results[index]));
    TS_TRY(ts_parse_call(command, arguments, &call));
    ts_error error = json ? handle(&call, command->run, true) : ts_perform(&call, command->run);
    if (json && !error)
        *json = ts_string(call.page.text);
    // The debugger must hear of a move even if the output was interrupted.
    if (call.moved == TS_PROGRAM_MOVED)
        ts_count_motion();
    if (call.moved)
        TS_TRY(ts_host->announce(call.json || error, call.moved == TS_PROGRAM_MOVED));
    TS_TRY(error);
    if (call.draw_displays && !call.json)
        TS_TRY(call.draw_displays());
    return call.failure;
}

ts_error ts_query_command(const ts_command *command, const char *arguments, const char **json) {
    if (json)
        *json = NULL;
    ts_error error = run(command, arguments, json);
    ts_error finishing = command->finish && !json ? command->finish(error != NULL) : NULL;
    return error ?: finishing;
}

ts_error ts_run_command(const ts_command *command, const char *arguments) {
    return ts_query_command(command, arguments, NULL);
}

#include "commands/displays.h"

#include "cmdline/arguments.h"
#include "cmdline/dispatch.h"
#include "cmdline/saved.h"
#include "commands/tables.h"
#include "commands/waiting_flags.h"
#include "expr/lexer.h"

enum { MAX_DISPLAYS = 32 };

typedef struct {
    uint32_t number;
    ts_arena memory;
    const char *arguments;
    ts_table_history history;
} display;

extern const ts_command ts_display_command;

bool ts_displays_are_pinned;

static display displays[MAX_DISPLAYS];
static size_t display_count;
static uint32_t last_number;
static display *being_drawn;

static void discard(display *unwanted) {
    ts_arena_clear(&unwanted->memory);
    ts_table_history_clear(&unwanted->history);
    *unwanted = (display){0};
}

static bool has_threads_to_show(const ts_call *call) {
    ts_thread focused;
    ts_tiles tiles;
    if (ts_look() || ts_place_waiting_flags() || ts_focused_thread(&focused))
        return false;
    return focused.tile || (call->selector.tiles.given && !ts_resident_tiles(&tiles));
}

static ts_error draw(ts_call *call, display *shown) {
    if (call->json)
        ts_json_count(call->json, "display", shown->number);
    else
        ts_addf(call->page.text, "%u: ", shown->number);
    return ts_watch_operand(call, &shown->history);
}

static ts_error redraw(ts_call *call) {
    // A stop in host code is no reason to complain about every display.
    static const char *const SILENT = "";
    return has_threads_to_show(call) ? draw(call, being_drawn) : ts_error_of(SILENT);
}

void ts_draw_displays(void) {
    if (ts_displays_are_pinned)
        return;
    for (being_drawn = displays; being_drawn < displays + display_count; being_drawn++) {
        ts_call call;
        ts_error error = ts_perform(&ts_display_command, being_drawn->arguments, redraw, &call);
        if (error == ts_interrupted)
            return;
        if (error && *error->message)
            ts_host->write(ts_format("%u: %s: %s\n", being_drawn->number, ts_excerpt(call.operand),
                                     ts_fit(ts_message(error), SIZE_MAX)));
    }
}

void ts_forget_display_values(void) {
    for (size_t index = 0; index < display_count; index++)
        ts_table_history_clear(&displays[index].history);
}

ts_strings ts_display_arguments(void) {
    ts_strings all = {0};
    for (size_t index = 0; index < display_count; index++)
        *TS_PUSH(ts_scratch, all) = displays[index].arguments;
    return all;
}

static void list_displays(ts_call *call) {
    if (!call->json) {
        if (!display_count)
            ts_add(call->page.text, "There are no tile displays.\n");
        return;
    }
    ts_json_open(call->json, "displays", '[');
    for (const display *each = displays; each < displays + display_count; each++) {
        ts_json_open(call->json, NULL, '{');
        ts_json_count(call->json, "display", each->number);
        ts_json_string(call->json, "arguments", each->arguments);
        ts_json_close(call->json, '}');
    }
    ts_json_close(call->json, ']');
}

static ts_error promise(ts_call *call, const display *added) {
    ts_watch_request request;
    TS_TRY(ts_read_table_options(call, &request));
    TS_TRY(ts_split_expressions(call->operand, &request.expressions));
    if (call->json)
        ts_json_count(call->json, "display", added->number);
    else
        ts_addf(call->page.text, "%u: will be shown at each stop in a kernel.\n", added->number);
    return NULL;
}

static ts_error run_display(ts_call *call) {
    if (!*call->operand) {
        list_displays(call);
        if (!call->json)
            ts_draw_displays();
        return NULL;
    }
    bool is_saved = ts_given(call, TS_OPTION_SAVED);
    for (size_t index = 0; is_saved && index < display_count; index++)
        if (ts_repeats(call, displays[index].arguments))
            return NULL;
    if (display_count == MAX_DISPLAYS)
        return ts_errorf("There are already %d displays. Remove one with `tile undisplay N`.",
                         MAX_DISPLAYS);
    display *added = &displays[display_count];
    added->number = last_number + 1;
    added->arguments = ts_keep(&added->memory, ts_lasting_arguments(call));
    // A saved display may be about another place than this, and must not stop its file.
    ts_error error =
        !is_saved && has_threads_to_show(call) ? draw(call, added) : promise(call, added);
    if (error) {
        discard(added);
        return error;
    }
    last_number++;
    display_count++;
    return NULL;
}

static ts_error run_undisplay(ts_call *call) {
    uint32_t number = 0;
    if (*call->operand)
        TS_TRY(ts_parse_count(call->operand, "display number", &number));
    size_t kept = 0;
    for (display *each = displays; each < displays + display_count; each++) {
        display moved = *each;
        *each = (display){0};
        if (*call->operand && moved.number != number)
            displays[kept++] = moved;
        else
            discard(&moved);
    }
    if (*call->operand && kept == display_count)
        return ts_errorf("There is no tile display %u. `tile display` shows them.", number);
    display_count = kept;
    if (call->json)
        list_displays(call);
    return NULL;
}

const ts_command ts_display_command = {
    .name = "display",
    .usage = "[E, E...]",
    .operand = TS_EXPRESSIONS,
    .options = TS_TABLE_OPTIONS | TS_TAKES(SAVED),
    .works_without_gpu = true,
    .summary = "Show a watch table now and at each stop, with changes marked.",
    .details =
        "A `*` marks each cell that changed since the table was last shown at an earlier stop. "
        "Without --tile it follows the focus. Without expressions, the command redraws all "
        "displays.",
    .examples = {"i, sum", "--tile 3 --summary sum"},
    .run = run_display,
};

const ts_command ts_undisplay_command = {
    .name = "undisplay",
    .usage = "[N]",
    .operand = TS_WORDS,
    .works_without_gpu = true,
    .summary = "Remove one tile display, or all.",
    .examples = {"1", ""},
    .run = run_undisplay,
};

#include "commands/displays.h"

#include "cmdline/arguments.h"
#include "cmdline/dispatch.h"
#include "cmdline/saved.h"
#include "commands/tables.h"
#include "engine/waiting_flags.h"
#include "expr/lexer.h"
#include "tilescope/session.h"

enum { MAX_DISPLAYS = 32 };

typedef struct {
    uint32_t number;
    const char *arguments; // They outlast the display, which an expression's function may remove.
} display;

typedef struct {
    display items[MAX_DISPLAYS];
    size_t count;
    uint32_t last_number;
} display_list;

TS_DEFINE_PART(display_list, displays, &ts_this_session()->user)

static bool console_shows_displays;

void ts_pin_displays(bool are_pinned) {
    console_shows_displays = are_pinned;
}

static bool exists(uint32_t number) {
    for (size_t index = 0; index < displays()->count; index++)
        if (displays()->items[index].number == number)
            return true;
    return false;
}

// 0 stands for all.
static void remove_display(uint32_t number) {
    display_list *all = displays();
    size_t kept = 0;
    for (size_t index = 0; index < all->count; index++)
        if (number && all->items[index].number != number)
            all->items[kept++] = all->items[index];
        else
            ts_drop_table_history(all->items[index].number);
    all->count = kept;
}

static ts_error has_threads_to_show(const ts_call *call, bool *answer) {
    ts_thread focused;
    ts_tiles tiles = {0};
    bool has_target;
    *answer = false;
    TS_TRY(ts_try_look(&has_target));
    if (!has_target)
        return NULL;
    TS_TRY(ts_place_waiting_flags());
    TS_TRY(ts_focused_thread(&focused));
    if (!focused.tile && call->selector.tiles.given)
        TS_TRY(ts_target->tiles(&tiles));
    *answer = focused.tile || tiles.count;
    return NULL;
}

// The call's context is the display.
static ts_error draw(ts_call *call) {
    const display *shown = call->context;
    ts_watch watch;
    if (call->json)
        ts_json_count(call->json, "display", shown->number);
    else
        ts_addf(call->page.text, "%u: ", shown->number);
    TS_TRY(ts_watch_operand(call, &watch));
    ts_mark_changes(shown->number, &watch);
    return ts_show_table(call, &watch);
}

static ts_error redraw(display *shown) {
    ts_call call;
    bool has_threads;
    TS_TRY(ts_parse_call(&ts_display_command, shown->arguments, &call));
    call.context = shown;
    ts_error error = has_threads_to_show(&call, &has_threads);
    // A stop in host code is no reason to complain about every display.
    if (has_threads)
        error = ts_perform(&call, draw);
    if (!error || error->kind == TS_ERROR_INTERRUPTED)
        return error;
    return ts_host->write(ts_format("%u: %s: %s\n", shown->number, ts_excerpt(call.operand),
                                    ts_fit(error->message, SIZE_MAX)));
}

ts_error ts_draw_displays(void) {
    if (console_shows_displays)
        return NULL;
    // Drawing one can run the user's functions, and those can add and remove displays.
    display_list before = *displays();
    for (size_t index = 0; index < before.count; index++)
        if (exists(before.items[index].number))
            TS_TRY(redraw(&before.items[index]));
    return NULL;
}

ts_strings ts_display_arguments(void) {
    ts_strings all = {0};
    for (size_t index = 0; index < displays()->count; index++)
        *TS_PUSH(ts_scratch, all) = displays()->items[index].arguments;
    return all;
}

static void list_as_json(ts_json *json) {
    const display_list *all = displays();
    ts_json_open(json, "displays", '[');
    for (const display *each = all->items; each < all->items + all->count; each++) {
        ts_json_open(json, NULL, '{');
        ts_json_count(json, "display", each->number);
        ts_json_string(json, "arguments", each->arguments);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static ts_error show_all(ts_call *call) {
    if (call->json)
        list_as_json(call->json);
    else if (!displays()->count)
        ts_add(call->page.text, "There are no tile displays.\n");
    else
        return ts_draw_displays();
    return NULL;
}

static ts_error show_added(ts_call *call, display added) {
    bool has_threads = false;
    // A saved display may be about another place than this, and must not stop its file.
    if (!ts_given(call, TS_OPTION_SAVED))
        TS_TRY(has_threads_to_show(call, &has_threads));
    call->context = ts_copy(ts_scratch, &added, sizeof added);
    if (has_threads)
        return draw(call);
    ts_watch_request request;
    TS_TRY(ts_read_table_options(call, &request));
    TS_TRY(ts_split_expressions(call->operand, &request.expressions));
    if (call->json)
        ts_json_count(call->json, "display", added.number);
    else
        ts_addf(call->page.text, "%u: will be shown at each stop in a kernel.\n", added.number);
    return NULL;
}

// A display that could not be shown once is not kept, and gives its number back.
static void withdraw(void *context) {
    const uint32_t *number = context;
    if (!*number)
        return;
    remove_display(*number);
    if (displays()->last_number == *number)
        displays()->last_number--;
}

static ts_error refuse_options(const ts_call *call) {
    for (ts_option option = 0; option < TS_OPTION_COUNT; option++)
        if ((TS_TABLE_OPTIONS & ~TS_TAKES(ALL)) >> option & 1 && ts_given(call, option))
            return ts_errorf("--%s belongs to a new display. Give its expressions too, or leave "
                             "the option out to see the displays that there are.",
                             ts_options[option].name);
    return NULL;
}

static ts_error run_display(ts_call *call) {
    if (!*call->operand)
        return refuse_options(call) ?: show_all(call);
    display_list *all = displays();
    for (size_t index = 0; ts_given(call, TS_OPTION_SAVED) && index < all->count; index++)
        if (ts_repeats(call, all->items[index].arguments))
            return NULL;
    if (all->count == MAX_DISPLAYS)
        return ts_errorf("There are already %d displays. Remove one with `tile undisplay N`.",
                         MAX_DISPLAYS);
    const char *arguments = ts_keep(&ts_this_session()->user.memory, ts_lasting_arguments(call));
    display added = {++all->last_number, arguments};
    all->items[all->count++] = added;
    uint32_t unconfirmed = added.number;
    TS_ON_EXIT(withdraw, &unconfirmed);
    TS_TRY(show_added(call, added));
    unconfirmed = 0;
    return NULL;
}

static ts_error run_undisplay(ts_call *call) {
    uint32_t number = 0;
    if (*call->operand)
        TS_TRY(ts_parse_count(call->operand, "display number", &number));
    if (*call->operand && !exists(number))
        return ts_errorf("There is no tile display %u. `tile display` shows them.", number);
    remove_display(number);
    if (call->json)
        list_as_json(call->json);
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

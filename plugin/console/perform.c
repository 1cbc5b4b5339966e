#include "console/perform.h"

#include "base/entry.h"
#include "cmdline/arguments.h"
#include "console/commands.h"
#include "console/editor.h"
#include "console/help.h"
#include "console/layout.h"
#include "console/meaning.h"
#include "console/scene.h"
#include "console/screen.h"

#include <string.h>

static console_pane *const result = &console_panes[CONSOLE_RESULT];

static struct {
    ts_arena memory;
    const char *line;
} repeated;

// A `tile` command runs for a host that has the console for its screen.
static struct {
    const ts_host_ops *real;
    enum { SHOW_ALL, SHOW_OR_PAGE, SHOW_FIRST_LINE, SHOW_NOTHING } policy;
    bool is_picture; // It scales itself to the screen, where a table would be cut.
    ts_arena *memory;
    const char *too_long; // Too long to show above the panes, and the last output so far.
} output;

static bool is_too_long(const char *text) {
    size_t lines = 0;
    for (; (text = strchr(text, '\n')); text++)
        lines++;
    return console_has_panes() && lines > console_output_room();
}

static ts_error screen_for_output(ts_screen *screen) {
    *screen = console_screen();
    if (output.policy != SHOW_OR_PAGE)
        return NULL;
    screen->columns = console_text_width(false);
    if (!output.is_picture)
        screen->rows = CONSOLE_TABLE_ROWS;
    return NULL;
}

static ts_error write_output(const char *text) {
    if (!*text || output.policy == SHOW_NOTHING)
        return NULL;
    const char *earlier = output.too_long;
    output.too_long = NULL;
    if (earlier)
        TS_TRY(output.real->write(earlier));
    if (output.policy == SHOW_OR_PAGE && is_too_long(text)) {
        output.too_long = ts_keep(output.memory, text);
        return NULL;
    }
    if (output.policy == SHOW_FIRST_LINE)
        text = ts_format("%.*s\n", (int)strcspn(text, "\n"), text);
    return output.real->write(text);
}

static ts_error announce(bool quietly, bool moved) {
    return output.real->announce(quietly || console_has_panes() || output.policy == SHOW_NOTHING,
                                 moved);
}

typedef struct {
    const char *line;
    ts_arena *memory;
    ts_error error;
} debugger_line;

static void obey_line(void *context) {
    debugger_line *given = context;
    // A Ctrl-C that came too late for the last command is not for this one.
    (void)ts_host->check_interrupt();
    ts_error error = ts_host->obey(given->line);
    given->error = ts_keep_error(given->memory, error);
}

static ts_error obey(const char *line) {
    debugger_line given = {line, ts_scratch, ts_errorf("Tilescope ran out of memory.")};
    ts_enter_for_user(obey_line, &given);
    return given.error;
}

static void restore_host(void *real) {
    ts_host = real;
}

static ts_error obey_tile(const char *line) {
    ts_host_ops in_console = *ts_host;
    in_console.screen = screen_for_output;
    in_console.write = write_output;
    in_console.announce = announce;
    output.real = ts_host;
    output.memory = ts_scratch;
    output.too_long = NULL;
    TS_ON_EXIT(restore_host, (void *)ts_host);
    ts_host = &in_console;
    return obey(ts_format("tile %s", line));
}

static ts_error run_tile_command(const ts_command *command, const char *arguments) {
    if (ts_equal(command->name, "console"))
        return ts_errorf("The console is open already. Ctrl-D leaves it.");
    ts_call call;
    TS_TRY(ts_parse_call(command, arguments, &call));
    bool is_whole = ts_given(&call, TS_OPTION_JSON) || ts_given(&call, TS_OPTION_ALL);
    output.policy = is_whole || !console_has_panes() ? SHOW_ALL : SHOW_OR_PAGE;
    output.is_picture = ts_takes_option(command, TS_OPTION_PNG);
    if (ts_equal(command->name, "display")) {
        console_commands->pin_displays(false);
        if (console_has_panes() && !ts_given(&call, TS_OPTION_JSON))
            output.policy = SHOW_FIRST_LINE;
    }
    const char *line = ts_format("%s%s%s", command->name, *arguments ? " " : "", arguments);
    ts_error error = obey_tile(line);
    if (output.too_long)
        console_fill_pane(result, line, output.too_long, true);
    return error;
}

static void show_help(const char *topic) {
    const char *text = console_help_text(topic);
    if (is_too_long(text))
        console_fill_pane(result, ts_format("help%s%s", *topic ? " " : "", topic), text, false);
    else
        console_print(text);
}

static ts_error switch_panes(const char *word) {
    if (*word && !console_is_among(word, "on off"))
        return ts_errorf("Write `panes on` or `panes off`.");
    console_hides_panes = *word ? ts_equal(word, "off") : !console_hides_panes;
    return console_hides_panes || console_has_panes()
               ? NULL
               : ts_errorf("This terminal is too small for panes.");
}

static ts_error carry_out(console_meaning meaning, bool tame) {
    switch (meaning.kind) {
    case CONSOLE_TILES:
        return run_tile_command(meaning.command, meaning.rest);
    case CONSOLE_HELP:
        show_help(meaning.rest);
        return NULL;
    case CONSOLE_PANES_WORD:
        return switch_panes(meaning.rest);
    case CONSOLE_QUIT:
        console_leave();
        return NULL;
    default:
        if (!tame)
            console_pin(&(ts_strings){0});
        return *meaning.rest ? obey(meaning.rest) : NULL;
    }
}

void console_clear_repeat(void) {
    ts_arena_clear(&repeated.memory);
    repeated.line = NULL;
}

void console_perform(const char *line, bool tame) {
    line = *line ? line : ts_keep(ts_scratch, repeated.line ?: "");
    console_clear_repeat();
    console_close_pane(result);
    console_meaning meaning = console_interpret(line);
    if (console_repeats(meaning))
        repeated.line = ts_keep(&repeated.memory, line);
    ts_error error = carry_out(meaning, tame || console_repeats(meaning) || !*line);
    // The command may have started the debugger's TUI.
    if (ts_host->lend_terminal()) {
        console_leave();
        return;
    }
    console_fresh_line();
    ts_strings lines = ts_lines(ts_message(error));
    TS_EACH (each, lines)
        console_say(*each, ts_alarm);
    console_redraw(NULL);
}

ts_error console_perform_quietly(const char *line) {
    output.policy = SHOW_NOTHING;
    ts_error error = obey_tile(line);
    if (!error) {
        console_close_pane(result);
        console_observe();
    }
    return error;
}

void console_redraw(void *unused) {
    (void)unused;
    console_observe();
    console_draw_panes(NULL);
}

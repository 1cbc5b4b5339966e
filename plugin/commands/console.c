// The command that opens the console, and its loop.
#include "base/entry.h"
#include "cmdline/command.h"
#include "commands/displays.h"
#include "console/editor.h"
#include "console/layout.h"
#include "console/perform.h"
#include "console/screen.h"

#include <locale.h>

static void take_turn(void *unused) {
    (void)unused;
    const char *line = console_read_line();
    if (!line) {
        console_leave();
    } else if (line == ts_interrupted->message) {
        console_forget_last_line();
        console_draw_panes(NULL);
    } else {
        console_perform(line, false);
    }
}

static ts_error converse(void) {
    TS_TRY(console_open_editor(console_redraw));
    ts_enter(console_redraw, NULL);
    bool has_memory = true;
    while (has_memory && !console_has_left())
        has_memory = ts_enter(take_turn, NULL);
    ts_displays_are_pinned = false;
    console_close_panes();
    console_forget_last_line();
    bool is_ours = !ts_host->lend_terminal();
    if (is_ours)
        console_pin(&(ts_strings){0});
    console_close_editor();
    if (is_ours)
        console_close_screen();
    return has_memory ? NULL : ts_errorf("The console ran out of memory, and has closed.");
}

static ts_error run_console(ts_call *call) {
    if (console_editor)
        return ts_errorf("The console is open already. Ctrl-D leaves it.");
    if (call->json)
        return ts_errorf(
            "The console is for a person at a terminal, and has no JSON. Leave out --json.");
    TS_TRY(console_open_screen());
    // All of Tilescope's text is UTF-8, whatever the debugger's locale.
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    ts_error error = converse();
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return error;
}

const ts_command ts_console_command = {
    .name = "console",
    .works_without_gpu = true,
    .summary = "Open a prompt for tiles, with the source and the displays kept on the screen.",
    .details =
        "Commands need no `tile` there. All else goes to the debugger, and so does a line that "
        "begins with a backslash. Shift and the arrow keys move between tiles and threads, F8 "
        "steps the tile, and F1 lists the other keys. Ctrl-D leaves.\n"
        "It needs a terminal and libedit.",
    .examples = {""},
    .run = run_console,
};

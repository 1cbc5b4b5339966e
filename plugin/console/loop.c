#include "console/loop.h"

#include "base/entry.h"
#include "console/editor.h"
#include "console/keys.h"
#include "console/layout.h"
#include "console/perform.h"
#include "console/screen.h"

#include <locale.h>

static void take_turn(void *unused) {
    (void)unused;
    const char *line;
    if (console_read_line(&line)) {
        console_clear_repeat();
        console_draw_panes(NULL);
    } else if (line) {
        console_perform(line, false);
    } else {
        console_leave();
    }
}

// A command may have given the terminal to the debugger's TUI, which must not be drawn over.
static void close_console(void *unused) {
    (void)unused;
    console_commands->pin_displays(false);
    console_commands = NULL;
    console_close_panes();
    console_clear_repeat();
    bool has_terminal = !ts_host->lend_terminal();
    if (has_terminal)
        console_pin(&(ts_strings){0});
    console_close_editor();
    if (has_terminal)
        console_close_screen();
}

static ts_error read_and_perform(const console_command_set *commands) {
    TS_TRY(console_open_editor(console_redraw));
    console_commands = commands;
    TS_ON_EXIT(close_console, NULL);
    // The user's .editrc may bind our functions, and keys that it has bound are left alone.
    console_name_keys();
    console_read_editrc();
    console_bind_keys();
    ts_enter(console_redraw, NULL);
    while (!console_has_left())
        if (!ts_enter(take_turn, NULL))
            return ts_errorf("The console ran out of memory, and has closed.");
    return NULL;
}

static void restore_locale(void *before) {
    locale_t utf8 = uselocale(before);
    if (utf8 != before)
        freelocale(utf8);
}

ts_error console_run(const console_command_set *commands) {
    if (console_commands)
        return ts_errorf("The console is open already. Ctrl-D leaves it.");
    TS_TRY(console_open_screen());
    // All of Tilescope's text is UTF-8, whatever the debugger's locale.
    TS_ON_EXIT(restore_locale, uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)));
    return read_and_perform(commands);
}

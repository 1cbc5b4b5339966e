#include "console/screen.h"

#include "cmdline/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

// The terminal shows all between these at once.
#define BEGIN_UPDATE "\033[?2026h"
#define END_UPDATE "\033[?2026l"
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
// tmux would copy the screen to its scrollback if the erasing began in the very corner.
#define ERASE_DOWN "\r\033[K\033[C\033[J\r"
#define UNPIN SAVE_CURSOR "\033[r" RESTORE_CURSOR ERASE_DOWN

static struct {
    struct termios modes_found;
    bool is_dumb, shows_colour, has_pinned;
} terminal;

ts_error console_open_screen(void) {
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &terminal.modes_found))
        return ts_errorf(
            "The console needs a terminal. In a script or a pipe, use the `tile` commands "
            "themselves.");
    ts_screen screen;
    TS_TRY(ts_host->lend_terminal());
    TS_TRY(ts_host->screen(&screen));
    terminal.is_dumb = ts_equal(getenv("TERM") ?: "dumb", "dumb");
    terminal.shows_colour = !terminal.is_dumb && screen.has_colour;
    return NULL;
}

void console_close_screen(void) {
    tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal.modes_found);
}

// A script or a breakpoint's commands may quit the debugger at any time.
__attribute__((destructor)) static void unpin_at_exit(void) {
    if (terminal.has_pinned)
        dprintf(STDOUT_FILENO, UNPIN);
}

static bool has_colour(void) {
    const char *setting = ts_setting_value(TS_SETTING_COLOUR);
    return ts_equal(setting, "auto") ? terminal.shows_colour : ts_equal(setting, "on");
}

ts_screen console_screen(void) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (ts_screen){size.ws_col ?: 80, terminal.is_dumb ? 0 : size.ws_row, has_colour()};
}

// One write, so that nothing flickers.
void console_print(const char *text) {
    fflush(stdout);
    dprintf(STDOUT_FILENO, "%s", ts_in_chosen_characters(text));
}

void console_pin(const ts_strings *rows) {
    size_t height = console_screen().rows;
    if (height <= rows->count) {
        console_fresh_line();
        return;
    }
    ts_text text = {0};
    ts_add(&text, BEGIN_UPDATE UNPIN);
    terminal.has_pinned = rows->count;
    if (rows->count) {
        // This scrolls just enough to make room, wherever the cursor is.
        ts_add_repeated(&text, "\n", rows->count);
        ts_addf(&text, "\033[%zuA" SAVE_CURSOR, rows->count);
        size_t above = height - rows->count;
        for (size_t row = 0; row < rows->count; row++)
            ts_addf(&text, "\033[%zuH%s", above + row + 1, rows->items[row]);
        ts_addf(&text, "\033[1;%zur" RESTORE_CURSOR, above);
    }
    ts_add(&text, END_UPDATE);
    console_print(text.data);
}

void console_fresh_line(void) {
    // A line's worth of spaces wraps only if something came before it.
    console_print(terminal.is_dumb ? "\r"
                                   : ts_format("%*s\r\033[K", (int)console_screen().columns, ""));
}

void console_move_up(size_t rows) {
    console_print(terminal.is_dumb ? "\n" : rows ? ts_format("\r\033[%zuA", rows) : "\r");
}

void console_move_home(void) {
    console_print(terminal.is_dumb ? "" : "\033[H");
}

void console_say(const char *text, const char *style) {
    ts_text wrapped = {0};
    ts_page_paragraph(&(ts_page){&wrapped, console_screen().columns}, 0, text);
    console_print(console_styled(ts_string(&wrapped), style));
}

const char *console_styled(const char *text, const char *style) {
    ts_text styled = {0};
    ts_page_styled(&(ts_page){&styled, .has_colour = has_colour()}, text, style);
    return ts_string(&styled);
}

const char *console_sized(const char *line, size_t width) {
    ts_text text = {0};
    while (*line && width) {
        if (ts_starts_with(line, "\033[")) {
            size_t length = 2 + strspn(line + 2, "0123456789;");
            length += line[length] == 'm';
            if (line[length - 1] == 'm')
                ts_add_bytes(&text, line, length);
            line += length;
            continue;
        }
        size_t length = 1 + strcspn(line + 1, "\033");
        const char *fitted = ts_fit(ts_substring(ts_scratch, line, length), width);
        ts_add(&text, fitted);
        width -= TS_MIN(ts_width(fitted), width);
        line += length;
    }
    ts_add(&text, has_colour() ? "\033[0m" : "");
    ts_add_repeated(&text, " ", width);
    return ts_string(&text);
}

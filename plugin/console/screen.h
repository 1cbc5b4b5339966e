// The terminal. Commands and their output scroll at the top, and rows at the bottom stand still.
// That way round, what scrolls away reaches the terminal's scrollback.
#pragma once

#include "render/table.h"
#include "tilescope/host.h"

// Fails without a terminal.
ts_error console_open_screen(void);
// Leaves the terminal as it was found.
void console_close_screen(void);
// A dumb terminal has 0 rows.
ts_screen console_screen(void);

// Erases all from the cursor's line down, and keeps these rows at the bottom. The cursor ends at
// the start of its line. With no rows, the whole terminal scrolls again.
void console_pin(const ts_strings *rows);
// Goes to a new line, unless the cursor is at the start of one.
void console_fresh_line(void);
void console_move_up(size_t rows);
void console_move_home(void);
void console_print(const char *text);
// A paragraph among the commands' output. The style may be NULL.
void console_say(const char *text, const char *style);

// The text in one of render/table.h's styles, if the terminal has colour.
const char *console_styled(const char *text, const char *style);
// Cuts or pads a line, which may hold styles, to exactly this width.
const char *console_sized(const char *line, size_t width);

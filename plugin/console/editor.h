// The line that is being typed.
#pragma once

#include "console/libedit.h"
#include "tilescope/error.h"

#include <stdbool.h>

extern EditLine *console_editor;

// `on_resize` draws all anew, inside console_interject.
ts_error console_open_editor(void (*on_resize)(void *unused));
void console_read_editrc(void);
void console_close_editor(void);

// The line is NULL when the user leaves. The only error is Ctrl-C.
ts_error console_read_line(const char **line);

// For a key: takes the line off the screen, does `work` as an entry of its own, and puts the line
// back as it was, after a new prompt.
void console_interject(void (*work)(void *context), void *context);
// As the prompt is shown, for a command that a key has typed.
void console_echo(const char *line);
// Ends console_read_line, as if the user had left.
void console_leave(void);
bool console_has_left(void);

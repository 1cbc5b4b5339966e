// The panes below the prompt, and the room that each gets.
#pragma once

#include "console/pane.h"

enum { CONSOLE_RESULT, CONSOLE_SOURCE, CONSOLE_TABLES, CONSOLE_PANES = CONSOLE_TABLES + 32 };

// The result is the last command's output, if that was too long to show above the panes.
extern console_pane console_panes[CONSOLE_PANES];
extern bool console_hides_panes;

// False if they are hidden, or the terminal is too small.
bool console_has_panes(void);
// The lines that a command can print and still be seen whole.
size_t console_output_room(void);
// For the text of the result, or of a table.
size_t console_text_width(bool of_table);

// The one that PgUp and PgDn move, or NULL.
console_pane *console_active_pane(void);
void console_activate_next(void);

// Draws them from the text that they have. A message replaces the line of hints.
void console_draw_panes(const char *message);
void console_close_panes(void);

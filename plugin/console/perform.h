// Carries out a line, and brings the screen up to date.
#pragma once

#include "base/text.h"

// An empty line repeats a step. The debugger's own commands get the whole terminal, unless the line
// is known to be `tame`: it will neither start a full-screen program nor quit.
void console_perform(const char *line, bool tame);
// A `tile` command, whose output is dropped. The caller draws the panes.
ts_error console_perform_quietly(const char *line);
// Reads the program anew, and draws the panes.
void console_redraw(void *unused);
// An empty line then repeats nothing.
void console_clear_repeat(void);

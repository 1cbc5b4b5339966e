// What the console shows of the program: the prompt, the source and the watch tables.
#pragma once

#include "base/text.h"

// The most rows of one table that can be paged through.
enum { CONSOLE_TABLE_ROWS = 4096 };

// Reads the program anew. Call it after each command.
void console_observe(void);
// Without styles, and ending in "> ".
const char *console_prompt(void);

void console_move_cursor(bool down);
// The source's cursor or else its marked line, as a location. NULL when there is no source.
const char *console_cursor_location(void);

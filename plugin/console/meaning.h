// Decides whose command a line is: the console's, Tilescope's or the debugger's.
#pragma once

#include "cmdline/command.h"

typedef struct {
    enum { CONSOLE_DEBUGGERS, CONSOLE_TILES, CONSOLE_HELP, CONSOLE_PANES_WORD, CONSOLE_QUIT } kind;
    const ts_command *command; // For CONSOLE_TILES.
    const char *rest;          // The debugger's whole line, or else what follows the name.
} console_meaning;

// The console's own commands, separated by spaces.
#define CONSOLE_WORDS "help panes quit"

// `rest` points into the line, which may be unfinished.
console_meaning console_interpret(const char *line);
// Whether an empty line should do it again.
bool console_repeats(console_meaning meaning);
// The words are separated by spaces, and may be NULL.
bool console_is_among(const char *word, const char *words);

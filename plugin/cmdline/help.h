// Help, the reference and completion, all from the command table.
#pragma once

#include "cmdline/command.h"

// For NULL, of `tile` itself.
const char *ts_help_text(const ts_command *command);
// docs/reference/commands.md. The list ends with NULL.
const char *ts_reference_text(const ts_command *const *commands);

typedef struct {
    // What the debugger should complete itself, when there are no words.
    enum { TS_COMPLETE_WORDS, TS_COMPLETE_SYMBOL, TS_COMPLETE_LOCATION, TS_COMPLETE_FILE } kind;
    ts_strings words; // Each begins with the last word of the line.
    const char *last_word;
} ts_completion;

ts_completion ts_complete(const ts_command *command, const char *line);

// The lines of a saved file. Each is a tile command whose --saved gives the file's format.
#pragma once

#include "cmdline/command.h"

// The newest. Format 2 adds catches, and breakpoints that choose launches. Each line has the oldest
// format that can hold it.
enum { TS_SAVED_FORMAT = 2 };

uint32_t ts_saved_format(const ts_call *call);

// ` --name VALUE`, quoted so that the parser reads the same value back.
void ts_add_option(ts_text *line, ts_option option, const char *value);
// The call's options and operand, on one line and without --saved.
const char *ts_arguments_text(const ts_call *call);
// "tile NAME --saved 1", for options to be added to.
ts_text ts_begin_saved_line(const char *command);
// The command that repeats this call.
const char *ts_saved_line(const ts_call *call);
// What a display or a breakpoint remembers of the call that made it.
const char *ts_lasting_arguments(const ts_call *call);
// Whether the call asks for what these lasting arguments did.
bool ts_repeats(const ts_call *call, const char *arguments);

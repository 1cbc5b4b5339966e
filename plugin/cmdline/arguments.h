// Reads a command line into options, operand and selector.
#pragma once

#include "cmdline/command.h"

enum { TS_MAX_REPEATS = 64, TS_MAX_COMMANDS = 4096 };

// The list ends with NULL, and so does a search in vain.
const ts_command *ts_find_command(const ts_command *const *commands, const char *name);
ts_error ts_parse_call(const ts_command *command, const char *arguments, ts_call *call);
bool ts_takes_option(const ts_command *command, ts_option option);
// TS_OPTION_COUNT when the command has no such option.
ts_option ts_option_named(const ts_command *command, const char *name);

// Runs a command: it parses the arguments, opens the target, and prints the output.
#pragma once

#include "cmdline/command.h"

ts_error ts_run_command(const ts_command *command, const char *arguments);
// The same, but it prints nothing. `json` is the command's object, or NULL if it got no further
// than the error.
ts_error ts_query_command(const ts_command *command, const char *arguments, const char **json);

// Runs `handler` on a parsed call and prints its output, as for a command.
ts_error ts_perform(ts_call *call, ts_handler *handler);

// What the debugger calls: a command, or news of the program.
#pragma once

#include "commands/command.h"

typedef enum {
    TS_STOPPED,
    TS_DETACHING,
    TS_PROGRAM_GONE, // It ended, or was killed or detached, or its dump was closed.
    TS_CODE_CHANGED,
} ts_event;

ts_error ts_run_command(const ts_command *command, const char *arguments);
void ts_notify(ts_event event);

// Parses the arguments, runs `handler` and prints its output, as for a command.
ts_error ts_perform(const ts_command *command, const char *arguments,
                    ts_error (*handler)(ts_call *call), ts_call *call);

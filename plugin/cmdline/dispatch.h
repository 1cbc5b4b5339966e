// What the debugger calls: a command, or news of the program.
#pragma once

#include "cmdline/command.h"

typedef enum {
    TS_STOPPED,
    TS_PROXY_STOPPED, // Comes before TS_STOPPED.
    TS_DETACHING,
    TS_PROGRAM_GONE,    // It ran to its end.
    TS_PROGRAM_DROPPED, // It was killed or detached, or its dump was closed.
    TS_CODE_CHANGED,
    TS_BREAKPOINTS_CHANGED,
} ts_event;

ts_error ts_run_command(const ts_command *command, const char *arguments);
// The same, but it prints nothing. `json` is the command's object, or NULL if it got no further
// than the error.
ts_error ts_query_command(const ts_command *command, const char *arguments, const char **json);
ts_error ts_tell_news(const ts_stop_news *news);
void ts_notify(ts_event event);
// Grows whenever the program has moved or gone.
uint64_t ts_motion_count(void);

// Parses the arguments, runs `handler` and prints its output, as for a command.
ts_error ts_perform(const ts_command *command, const char *arguments,
                    ts_error (*handler)(ts_call *call), ts_call *call);

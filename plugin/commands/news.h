// What Tilescope does when the debugger reports that the program has stopped, ended or changed.
#pragma once

#include "tilescope/target.h"

typedef enum {
    TS_STOPPED,
    TS_PROXY_STOPPED, // Comes before TS_STOPPED.
    TS_ORDINARY_STOP, // So does this, for a breakpoint that is no tile breakpoint.
    TS_RESUMING,      // Nothing has moved yet.
    TS_DETACHING,
    TS_PROGRAM_GONE,    // It ran to its end.
    TS_PROGRAM_DROPPED, // It was killed or detached, or its dump was closed.
    TS_CODE_CHANGED,
    TS_BREAKPOINTS_CHANGED,
} ts_event;

void ts_notify(ts_event event);
// Explains a stop that the debugger could not.
ts_error ts_tell_news(const ts_stop_news *news);

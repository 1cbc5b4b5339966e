// Calls a debugger by a signal. LLDB's scripts can set no breakpoint at launch, and none that takes
// no number from the user's. python/tilescope/lldb/stops.py is the other side.
#pragma once

#include <stdbool.h>

typedef enum { TSRT_NO_CALL, TSRT_CALL_TO_STOP, TSRT_CALL_AT_EXIT } tsrt_call;

// It does nothing unless the debugger has asked for it, and is still attached.
void tsrt_signal_debugger(tsrt_call call);
bool tsrt_is_traced(void);

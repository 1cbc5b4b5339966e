// The history of the debugger's breakpoints, for the session in use.
#pragma once

#include "tilescope/host.h"

// A thread of that process has begun, while these breakpoints exist.
void ts_note_process(int pid, const int *breakpoints, size_t count);
// The breakpoint is now bound to these addresses of a running program.
ts_error ts_note_addresses(int breakpoint, const ts_addresses *addresses);
ts_gpu_history ts_gpu_history_of(const ts_request *request, bool is_emulated);

// Lists the program's allocations for `tilescope run`, with where each was made and freed.
#pragma once

#include "tilescope/agent.h"

// The caller keeps other threads out. NULL under a debugger, or when there is no room.
ts_agent_allocation *agent_log_allocation(ts_gate_span bytes, ts_agent_stack stack);
// It takes NULL too.
void agent_log_free(ts_agent_allocation *entry, ts_agent_stack stack);

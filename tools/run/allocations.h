// Says where a bad address lies among the program's allocations.
#pragma once

#include "tools/run/state.h"

// Writes the member `allocation`, and gives a sentence or two. `launch` may be NULL.
const char *ts_explain_address(ts_run *run, const ts_run_process *process, uint64_t address,
                               const ts_agent_launch *launch, ts_json *json);

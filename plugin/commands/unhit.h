// What is said of the breakpoints, traces and catches that the program has not met.
#pragma once

#include "engine/breakpoints.h"

// When the program ends: names those that nothing matched, and what catches could not see.
ts_error ts_report_unhit(void);
// Once the program uses a GPU: says at once if it has no gates for its catches.
ts_error ts_warn_of_blind_catches(void);
// A sentence or two about the kernels that have run unseen by a catch. NULL when there are none.
ts_error ts_describe_unseen(const ts_gate_request *request, const char **text);

// The tile breakpoints, traces and catches, as a target is told of them.
#pragma once

#include "engine/breakpoints.h"

// That of one breakpoint.
ts_error ts_gate_request_of(int number, ts_gate_request *request);
// It changes nothing in the debugger, and needs no open target.
ts_error ts_list_gate_requests(ts_gate_requests *requests);

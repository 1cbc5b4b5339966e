// The tile breakpoints, traces and catches, as a target is told of them.
#pragma once

#include "engine/breakpoints.h"

// It changes nothing in the debugger, and needs no open target.
ts_error ts_list_gate_requests(ts_gate_requests *requests);

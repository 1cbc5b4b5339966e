// What happens when the program meets a tile breakpoint or a trace.
#pragma once

#include "engine/breakpoints.h"

// The debugger has hit this one. Traces are written, and a match gets the focus.
bool ts_should_stop(int number);
// After a stop has been announced: says which threads matched.
void ts_report_matches(void);
// When the program ends: names those that nothing matched.
void ts_report_unhit(void);

ts_match_handler ts_write_trace;

// What happens when the program meets a tile breakpoint or a trace.
#pragma once

#include "cmdline/command.h"
#include "engine/matching.h"

extern const ts_command ts_break_command, ts_trace_command;

// The debugger has hit this one. Traces are written, and a match gets the focus.
bool ts_should_stop(int number);
typedef TS_LIST(int) ts_numbers;
// The same for a proxy, which stops for breakpoints at other addresses. It gives their numbers.
bool ts_should_proxy_stop(ts_numbers *numbers);
// Only a proxy has stopped the debugger, which has therefore said nothing.
ts_error ts_announce_proxy_stop(void);
// After a stop has been announced: says which threads matched.
ts_error ts_report_matches(void);
// When the program ends: names those that nothing matched.
ts_error ts_report_unhit(void);

ts_match_handler ts_write_trace;

// What happens when the program meets a tile breakpoint, a trace or a catch.
#pragma once

#include "cmdline/command.h"
#include "engine/matching.h"

extern const ts_command ts_break_command, ts_trace_command, ts_catch_command;

#define TS_BREAKPOINT_OPTIONS                                                                      \
    (TS_SELECTORS | TS_TAKES(LAUNCH) | TS_TAKES(IN_KERNEL) | TS_TAKES(FRAME) |                     \
     TS_TAKES(DISABLED) | TS_TAKES(DO) | TS_TAKES(SAVED))

// For the commands that set them. `noun` is as ts_breakpoint_noun gives it.
ts_error ts_list_breakpoints(ts_call *call, const char *noun, const char *plural);
bool ts_only_lists_breakpoints(const ts_call *call);
// Whether the call is a saved line that asks for one which exists.
ts_error ts_find_duplicate(const ts_call *call, bool *exists);
// Gives it the call's selectors and adjustments, and adds it.
ts_error ts_set_breakpoint(const ts_call *call, ts_tile_breakpoint *wanted, bool *is_pending);
// A line of the command's text, or a notice beside its JSON.
ts_error ts_advise(ts_call *call, const char *advice);
// Says if a `run` would make it faster.
ts_error ts_advise_on_speed(ts_call *call, const ts_gate_request *request);

// The debugger has hit this one. Traces are written, and a match gets the focus.
bool ts_should_stop(int number);
typedef TS_LIST(int) ts_numbers;
// The same for a proxy, which stops for breakpoints at other addresses. It gives their numbers.
bool ts_should_proxy_stop(ts_numbers *numbers);
// The program is about to resume: tests the hits that Ctrl-C has left, and holds it for a match.
void ts_test_remaining_hits(void);
// Only a proxy has stopped the debugger, which has therefore said nothing.
ts_error ts_announce_proxy_stop(void);
// After a stop has been announced: says which threads matched.
ts_error ts_report_matches(void);
// Before that, if an ordinary breakpoint has stopped the program aloud.
void ts_note_ordinary_stop(void);

ts_match_handler ts_write_trace;

// The files that traces write to. Several traces can share one. What an earlier trace left there
// stays until the first new line replaces it.
#pragma once

#include "render/trace.h"

// Before the trace is set: refuses a file that does not suit it, and fixes its path.
ts_error ts_choose_trace_file(ts_tile_breakpoint *trace);
// After it is set: makes the file if there is none.
ts_error ts_create_trace_file(const ts_tile_breakpoint *trace);
ts_error ts_trace_to_file(const ts_match *match, const ts_frame *place);
// Its traces have one path and one form.
ts_error ts_write_trace_batch(const ts_trace_batch *batch);

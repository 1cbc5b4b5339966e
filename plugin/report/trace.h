// What a trace writes.
#pragma once

#include "engine/breakpoints.h"

// The first line of its file, or "".
const char *ts_trace_heading(const ts_tile_breakpoint *trace);
// One line for each thread.
void ts_trace_lines(ts_text *text, const ts_match *match, const ts_frame *place);

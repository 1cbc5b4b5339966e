// What a trace writes.
#pragma once

#include "engine/matching.h"

// One line of text or JSON for each thread.
void ts_trace_lines(ts_text *text, const ts_match *match, const ts_frame *place);

// In CSV, `columns` are the cells of the heading after file, line, tile and thread.

// Adds those that the trace needs and that are not there yet.
void ts_trace_columns(const ts_tile_breakpoint *trace, ts_strings *columns);
const char *ts_trace_heading(const ts_strings *columns);
// False if it is not a trace's heading. It has no line end.
bool ts_read_trace_heading(const char *heading, ts_strings *columns);
// One row for each thread, with empty cells in the columns of other traces.
void ts_trace_rows(ts_text *csv, const ts_match *match, const ts_frame *place,
                   const ts_strings *columns);

// What a trace writes.
#pragma once

#include "engine/matching.h"
#include "expr/lexer.h"

// One thread's pass.
typedef struct {
    const ts_tile_breakpoint *trace;
    const ts_frame *place; // Lines that follow each other cost less if they share it.
    ts_dim3 grid, block;
    ts_launch_number launch;
    uint64_t tile;
    uint32_t thread;
    ts_value values[TS_MAX_EXPRESSIONS];
} ts_trace_line;

// Lines that go to one destination.
typedef struct {
    ts_tile_breakpoints traces; // All that have a line here.
    size_t first, count;
    void (*get)(const void *context, size_t index, ts_trace_line *line);
    const void *context;
} ts_trace_batch;

ts_trace_batch ts_batch_of_match(const ts_match *match, const ts_frame *place);

// As text, JSON or CSV. In CSV, `columns` are the cells of the heading after file, line, tile and
// thread, and a row leaves those of other traces empty.
void ts_add_trace_batch(ts_text *text, const ts_trace_batch *batch, const ts_strings *columns);
// The text for the debugger's own output.
void ts_trace_lines(ts_text *text, const ts_match *match, const ts_frame *place);

// Adds the columns that the trace needs and that are not there yet.
void ts_trace_columns(const ts_tile_breakpoint *trace, ts_strings *columns);
const char *ts_trace_heading(const ts_strings *columns);
// False if it is not a trace's heading. It has no line end.
bool ts_read_trace_heading(const char *heading, ts_strings *columns);

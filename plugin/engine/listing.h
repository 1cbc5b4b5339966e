// Source or machine code, with the threads that stand at each line of it.
#pragma once

#include "engine/grid_state.h"

typedef struct {
    uint64_t position;      // A line number, or an address.
    const char *text;       // NULL when the source is missing.
    uint64_t here, waiting; // `waiting` are among `here`.
    uint64_t calling;       // In a function that was called from here.
    bool has_focus, has_faulted;
    uint32_t size; // Of an instruction, where that varies.
} ts_listed_line;

// A file, or a function.
typedef struct {
    const char *title;
    ts_error error; // Why it has no text.
    uint64_t step;  // Between neighbouring positions.
    TS_LIST(ts_listed_line) lines;
} ts_listed_unit;

typedef struct {
    TS_LIST(ts_listed_unit) units;
    bool is_code;
    uint64_t unplaced; // Threads in code that has no line information, or cannot be read.
} ts_listing;

// Set `is_code` first. It lists what lies around the threads or, given a location, around that.
// With `whole`, it lists the whole of each file or function.
ts_error ts_make_listing(const ts_grid_state *grid_state, const char *location, bool whole,
                         ts_listing *listing);

// Tile breakpoints and traces. Each is one of the debugger's breakpoints, with a filter kept here.
#pragma once

#include "engine/selection.h"

typedef enum { TS_TO_DEBUGGER, TS_TO_TEXT, TS_TO_CSV, TS_TO_JSON_LINES } ts_destination;

typedef struct {
    int number;
    ts_destination destination; // Of a trace.
    const char *location, *arguments;
    uint64_t line; // That the location names, or 0.
    ts_selector selector;
    // For a trace, else NULL.
    const char *format;
    ts_strings expressions;
    const char *path;
    bool adds_to_file; // Until then, its first lines replace those of an earlier trace.

    uint64_t matches; // Threads, in this run.
    bool has_matched; // At this stop.
    ts_arena memory;
} ts_tile_breakpoint;

typedef TS_LIST(ts_tile_breakpoint *) ts_tile_breakpoints;

// Threads of one tile that match one breakpoint at one address.
typedef struct {
    ts_tile_breakpoint *breakpoint;
    const ts_tile *tile;
    ts_mask threads;
    uint64_t pc;
    ts_value (*values)[TS_TILE_THREADS]; // For a trace: by expression, then by thread.
} ts_match;

typedef ts_error ts_match_handler(const ts_match *match, void *context);

// Copies it, and gives it its number.
ts_error ts_add_tile_breakpoint(ts_tile_breakpoint *wanted, bool *is_pending);
// Those that the user has not deleted.
ts_tile_breakpoints ts_list_tile_breakpoints(void);
// NULL for an ordinary breakpoint.
ts_tile_breakpoint *ts_tile_breakpoint_numbered(int number);
// Call it whenever code has been loaded.
void ts_arm_breakpoints(void);

// Finds the matches among the hits, in order. What a match holds lasts only for the handler's call.
ts_error ts_match_hits(const ts_hits *hits, ts_match_handler *handler, void *context);

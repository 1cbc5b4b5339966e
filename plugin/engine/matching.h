// Which of the threads that have hit a breakpoint's address match it.
#pragma once

#include "engine/breakpoints.h"
#include "engine/launches.h"

// Threads of one tile that match one breakpoint at one address.
typedef struct {
    int number;
    ts_tile_breakpoint *breakpoint; // NULL for an ordinary one.
    const ts_tile *tile;
    ts_mask threads;
    uint64_t pc;
    ts_value (*values)[TS_TILE_THREADS]; // For a trace: by expression, then by thread.
    const char *remark;                  // NULL, or what the user should know of this match.
    const struct ts_catch_event *event;  // For a catch: what its first thread does. In ts_scratch.
    ts_launch_number launch;
} ts_match;

typedef ts_error ts_match_handler(const ts_match *match, void *context);

// Finds the matches among the hits, in order. What a match holds lasts only for the handler's call.
// Ordinary breakpoints at the address `left_to_debugger` are passed over. Given `untested`, it
// looks for Ctrl-C after each tile, and then leaves there the rest, but for the focused tile.
ts_error ts_match_hits(const ts_hits *hits, uint64_t left_to_debugger, ts_match_handler *handler,
                       void *context, ts_hits *untested);
// Applies all the selectors but the condition, and may add to the match's remark.
ts_error ts_narrow_match(ts_match *match);
void ts_add_remark(const char **remarks, const char *remark);

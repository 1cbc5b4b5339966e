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
    ts_launch_number launch;
} ts_match;

typedef ts_error ts_match_handler(const ts_match *match, void *context);

// Finds the matches among the hits, in order. What a match holds lasts only for the handler's call.
// Ordinary breakpoints at the address `left_to_debugger` are passed over.
ts_error ts_match_hits(const ts_hits *hits, uint64_t left_to_debugger, ts_match_handler *handler,
                       void *context);

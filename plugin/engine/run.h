// Moving one tile while the rest of the grid stands still, but for the tiles of its cluster that
// it waits for.
#pragma once

#include "engine/catches.h"
#include "engine/step_ends.h"

typedef struct {
    const ts_selector *selector;
    double timeout_seconds;
    ts_match_handler *trace; // Given the matches of the traces that the tile passes.
    // Told of a catch that stops the tile, before its commands run. It gives the explanation.
    ts_error (*explain_catch)(const ts_match *match, const char **explanation);
} ts_run_request;

typedef struct {
    const ts_frame *frame;
    ts_mask threads;
} ts_stragglers;

typedef struct {
    ts_outcome outcome;
    const char *explanation; // NULL when the outcome says it all.
    ts_launch launch;
    uint64_t tile;
    uint32_t arrived, exited, elsewhere; // Together, the tile's size.
    TS_LIST(ts_stragglers) stragglers;   // Where those elsewhere stand.
    const char *goal;                    // In words.
    int breakpoint;                      // Its number, for TS_BREAKPOINT.
    bool is_race, is_catch;
    ts_indices moved_peers; // The other tiles of its cluster that moved, in order.
    uint64_t stopped_tile;  // The tile itself, or the peer that met the breakpoint or the fault.
} ts_run_report;

extern const char *const ts_outcome_names[];

// Each moves the one chosen tile, and leaves the focus in it if it still exists.
ts_error ts_run_to(const ts_run_request *request, const char *location, ts_run_report *report);
ts_error ts_step_tile(const ts_run_request *request, ts_step_kind step_kind, ts_run_report *report);

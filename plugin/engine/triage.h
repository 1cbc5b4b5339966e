// Explains a hang or a fault, and keeps what is known apart from what is suspected.
#pragma once

#include "engine/census.h"

typedef struct {
    const char *kind;
    bool is_certain;
    const ts_kernel *kernel; // NULL for a fault whose warp has exited, and then so is `tile`.
    const ts_tile *tile;     // The first of those that show it.
    ts_indices tiles;
    ts_frame place;
    uint32_t threads;    // In each of the tiles.
    const char *message; // It speaks of one tile.
    const char *next;    // A command to try.

    const ts_wait *barrier;
    uint32_t arrived;
    const ts_fault *fault;
    ts_frames frames;
} ts_finding;

typedef struct {
    TS_LIST(ts_finding) findings;
    ts_strings notes; // What is no finding, but worth knowing.
} ts_triage;

ts_error ts_diagnose(const ts_selector *selector, ts_triage *triage);

// The two halves of it.
ts_error ts_find_faults(const ts_census *census, ts_triage *triage);
ts_error ts_find_hangs(const ts_census *census, ts_triage *triage);
// Adds a finding about finding.tile, or that tile to an equal finding.
void ts_add_finding(ts_triage *triage, ts_finding finding);
// The selectors that choose this tile in a suggested command.
const char *ts_tile_options(const ts_census *census, const ts_tile *tile);

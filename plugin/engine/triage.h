// Explains a hang or a fault, and keeps what is known apart from what is suspected.
#pragma once

#include "engine/grid_state.h"
#include "tilescope/hazards.h"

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
    const ts_hazard *hazard;
} ts_finding;

// The kind of a check that could not be made. It is a finding so that no script, however it counts
// them, takes it for a clean result.
#define TS_NOT_CHECKED "not-checked"

typedef enum {
    TS_CHECK_FAULTS,
    TS_CHECK_HAZARDS,
    TS_CHECK_BARRIERS,
    TS_CHECK_LOOPS,
    TS_CHECK_COUNT
} ts_check;

typedef struct {
    TS_LIST(ts_finding) findings;
    ts_strings notes; // What is no finding, but worth knowing.
    bool checked[TS_CHECK_COUNT];
    const char *summary; // What was checked, if a running kernel gave no finding. Else NULL.
} ts_triage;

// Unless it `may_be_idle`, a GPU with neither a kernel nor a finding is an error.
ts_error ts_diagnose(const ts_selector *selector, bool may_be_idle, ts_triage *triage);
// The first check that could not be made, or NULL.
const ts_finding *ts_unmade_check(const ts_triage *triage);

// Parts of the diagnosis.
ts_error ts_find_faults(const ts_grid_state *grid_state, ts_triage *triage);
ts_error ts_find_hangs(const ts_grid_state *grid_state, ts_triage *triage);
// Adds a finding about finding.tile, or that tile to an equal finding.
void ts_add_finding(ts_triage *triage, ts_finding finding);
void ts_add_unmade_check(ts_triage *triage, const char *message, const char *next);
// The selectors that choose this tile in a suggested command.
const char *ts_tile_options(const ts_grid_state *grid_state, const ts_tile *tile);

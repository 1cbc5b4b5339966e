// Explains a hang or a fault, and keeps what is known apart from what is suspected.
#pragma once

#include "engine/grid_state.h"
#include "tilescope/hazards.h"

// What a finding is to the others. They are listed in this order.
typedef enum {
    TS_CAUSE,
    TS_UNEXPLAINED, // It waits for something that cannot be seen.
    TS_EFFECT,
    TS_EFFECT_IN_PEER, // Of what is wrong in another tile.
    TS_MAY_BE_NORMAL,
} ts_role;

// An mbarrier that threads of one tile wait for.
typedef struct {
    ts_mbarrier state;
    bool is_located;  // Else not even its address is known.
    const char *name; // "s.full[2]" or "s + 16400", or NULL.
} ts_awaited;

typedef struct {
    uint32_t threads;
    ts_frames frames;
} ts_waiters;

typedef struct {
    const char *kind;
    bool is_certain;
    const ts_kernel *kernel; // It may be NULL for a fault whose warp has exited.
    const ts_tile *tile;     // The first of those that show it; NULL for such a fault.
    ts_indices tiles;
    ts_frames frames;
    ts_frame place;      // The frame that tells the user most.
    uint32_t threads;    // In the first of the tiles.
    const char *message; // It speaks of one tile.
    const char *next;    // A command to try.
    ts_frames stands_at; // Where the threads are now, if that is not `frames`.

    ts_role role;
    const char *key; // Findings merge if this is equal, or without it, their messages.

    const ts_wait *barrier;
    uint32_t arrived;
    const ts_awaited *mbarrier;
    TS_LIST(ts_waiters) waiters; // For it, or for the cluster.
    ts_frames supplied_at;       // The lines that supply what the mbarrier lacks.
    ts_mask suppliers;           // The threads that can still reach them.
    ts_indices waits_for;        // Tiles of the cluster.
    const ts_fault *fault;
    uint64_t warps;          // That have the fault.
    const char *kernel_name; // For a fault with no `kernel`, if its code tells.
    const ts_hazard *hazard;
} ts_finding;

typedef TS_LIST(ts_finding) ts_findings;

// The kind of a check that could not be made. It is a finding so that no script, however it counts
// them, takes it for a clean result.
#define TS_NOT_CHECKED "not-checked"

typedef enum {
    TS_CHECK_FAULTS,
    TS_CHECK_HAZARDS,
    TS_CHECK_BARRIERS,
    TS_CHECK_LOOPS,
    TS_CHECK_COUNT
} ts_triage_check;

typedef struct {
    ts_findings findings;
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
// Tiles are added in ascending order.
void ts_add_tile(ts_finding *finding, const ts_tile *tile);
// The line of `stands_at` that best shows how it differs from the finding's frames.
ts_error ts_tell_apart(const ts_finding *finding, const char **line);
// Puts causes before their effects, and says where threads stand elsewhere than their finding.
ts_error ts_finish_hangs(ts_triage *triage, size_t first);
void ts_add_unmade_check(ts_triage *triage, const char *message, const char *next);
// The selectors that choose this tile in a suggested command.
const char *ts_tile_options(const ts_grid_state *grid_state, const ts_tile *tile);

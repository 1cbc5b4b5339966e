// Turns the selectors that all commands share into threads.
#pragma once

#include "engine/tiles.h"
#include "expr/expression.h"

typedef struct {
    ts_set tiles, threads;
    bool flagged;
    const char *where, *function;
    bool has_kernel;
    uint32_t kernel;
    ts_set launches;         // These two are for breakpoints, traces and catches.
    const char *kernel_name; // As the source names it.
    bool whole_grid;         // What no --tile means: everything, or else the focused tile.
} ts_selector;

typedef struct {
    const ts_tile *tile;
    ts_mask threads; // Live ones.
    ts_mask exited;
} ts_pick;

// The chosen threads of one launch whose tiles are not resident.
typedef struct {
    const ts_tile *sample; // A resident tile of that launch.
    ts_set tiles;
    ts_mask threads;
    uint64_t exited_tiles, unknown_tiles;
} ts_absent;

typedef struct {
    TS_LIST(ts_pick) picks;
    TS_LIST(ts_absent) launches;
    ts_expression *where;
    uint64_t undecided; // Threads left out because the condition is unknown in them.
} ts_selection;

// Applies all but the condition. Follow with ts_narrow on each pick, then ts_selection_verdict:
// a caller that reads a tile between those two reads its registers only once.
ts_error ts_select_tiles(const ts_selector *selector, ts_selection *selection);
ts_error ts_narrow(ts_selection *selection, ts_pick *pick);
ts_error ts_selection_verdict(const ts_selection *selection);
// Says how many threads the condition could not be evaluated in, and why. NULL for none.
const char *ts_left_out(const ts_selection *selection);
ts_error ts_notice_left_out(const ts_selection *selection);
// All three steps, and that notice.
ts_error ts_select(const ts_selector *selector, ts_selection *selection);

// What the sets and --flagged choose in one tile. No --tile means every tile.
ts_mask ts_chosen_threads(const ts_selector *selector, const ts_tile *tile);

// Fails, saying why, when not one chosen thread is live. Call it before narrowing.
ts_error ts_require_live(const ts_selection *selection);

typedef struct {
    uint64_t live, exited, not_resident;
} ts_headcount;

ts_headcount ts_count_selection(const ts_selection *selection);
// What a selector chooses for marking, tiles that have not begun included. With no set, that is the
// focused tile or, given a condition or a mark, the whole grid. For a change that is to be
// inverted, the region must name `in_every_launch`.
ts_error ts_choose_region(ts_selector selector, bool in_every_launch, ts_region *region);

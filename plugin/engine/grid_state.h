// Where every chosen thread stands, and in what state. The grid's views are drawn from this.
#pragma once

#include "engine/selection.h"

typedef enum {
    TS_ACTIVE,
    TS_DIVERGENT,
    TS_BARRIER,
    TS_GONE,
    TS_NOT_RESIDENT,
    TS_STATUS_COUNT
} ts_status;

extern const char *const ts_status_names[TS_STATUS_COUNT];

// Threads of one tile with one place and one status.
typedef struct {
    const ts_tile *tile;
    ts_mask threads;
    ts_status status;
    uint64_t pc; // Where they really stand; 0 if they have exited.
    ts_frames
        frames; // For threads at a barrier, these are the barrier's. Empty if they have exited.
    bool has_focus;
} ts_thread_group;

typedef struct {
    const ts_tile *sample;
    uint32_t number;
    const char *name;
} ts_kernel;

typedef struct {
    ts_selection selection;
    TS_LIST(ts_thread_group) thread_groups; // By tile.
    TS_LIST(ts_kernel) kernels;             // One for each of the selection's launches.
    bool is_kernel_named; // The command chose it, so it need not be the focused one.
} ts_grid_state;

// Without `whole_stacks` the frames stop at the innermost call, which spares a read for each
// thread.
ts_error ts_read_grid_state(const ts_selector *selector, bool whole_stacks,
                            ts_grid_state *grid_state);
// The same, for a grid state that holds only its selection.
ts_error ts_count_selected(bool whole_stacks, ts_grid_state *grid_state);
// The end of the squads of `first`'s tile.
const ts_thread_group *ts_past_tile(const ts_grid_state *grid_state, const ts_thread_group *first);
const ts_kernel *ts_kernel_of(const ts_grid_state *grid_state, const ts_launch *launch);
// The chosen tiles of a launch that have exited, or else those of which nothing is known.
const char *ts_absent_tiles_text(const ts_grid_state *grid_state, const ts_absent *absent,
                                 bool exited);

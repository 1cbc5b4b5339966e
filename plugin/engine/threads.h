// The grid state as rows: threads merged by place and status, and tiles merged by all that they
// show.
#pragma once

#include "engine/grid_state.h"
#include "model/members.h"

typedef enum { TS_BY_LINE, TS_BY_ADDRESS, TS_BY_STATUS, TS_BY_TILE } ts_grouping;

typedef struct {
    const ts_kernel *kernel;
    ts_status status;
    ts_frame place;    // All zero where the threads have none, or several.
    bool is_scattered; // They have several.
    uint64_t count, flagged, frozen;
    const char *members;
    bool has_focus;
} ts_thread_row;

typedef TS_LIST(ts_thread_row) ts_thread_rows;

ts_thread_rows ts_merge_threads(const ts_grid_state *grid_state, ts_grouping grouping);

typedef struct {
    const ts_kernel *kernel;
    const char *tiles;
    uint64_t tile_count;
    // The rest are for each one of those tiles.
    uint32_t threads[TS_STATUS_COUNT], flagged, frozen;
    TS_LIST(ts_frame) places; // One for each line, the most crowded first.
    bool has_focus;
} ts_tile_row;

typedef TS_LIST(ts_tile_row) ts_tile_rows;

ts_tile_rows ts_merge_tiles(const ts_grid_state *grid_state);

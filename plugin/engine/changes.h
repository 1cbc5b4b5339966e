// Remembers a table from stop to stop, to mark the cells that changed.
#pragma once

#include "base/map.h"
#include "engine/watch.h"

// Zero-initialise one to use it.
typedef struct {
    ts_arena memory;
    ts_map cells; // By launch, tile, thread and expression.
} ts_table_copy;

typedef struct {
    ts_table_copy latest, before; // `before` is from an earlier stop than `latest`.
    uint64_t stop;
} ts_table_history;

// Call at each stop, so that a table drawn twice at one stop shows the same marks.
void ts_count_stop(void);
void ts_mark_changes(ts_table_history *history, ts_watch *watch);
void ts_table_history_clear(ts_table_history *history);

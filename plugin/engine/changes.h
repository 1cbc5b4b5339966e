// Remembers each table from stop to stop, to mark the cells that changed.
#pragma once

#include "engine/watch.h"

// Displays number their tables from 1.
enum { TS_AUTOS_TABLE = 0 };

// Call at each stop, so that a table drawn twice at one stop shows the same marks.
void ts_count_stop(void);
void ts_mark_changes(uint32_t table, ts_watch *watch);
// Frees what is remembered of a table. The rest goes when the process ends.
void ts_drop_table_history(uint32_t table);

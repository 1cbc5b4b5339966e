// A table of expressions by threads.
#pragma once

#include "engine/selection.h"
#include "model/summary.h"

enum { TS_MAX_TABLE_BYTES = 512 << 20 };

typedef struct {
    ts_selector selector;
    ts_strings expressions;
    const char *sort, *group; // NULL when not wanted.
    bool reverse, summary;
    const ts_type *register_type; // What to read 32-bit registers as, or NULL.
} ts_watch_request;

typedef struct {
    const ts_tile *tile;
    uint32_t thread;
    uint64_t changed; // One bit per column.
    ts_value *values; // One per expression.
    ts_value sort_key, group_key;
} ts_row;

typedef TS_LIST(ts_row) ts_rows;

typedef struct {
    ts_value key;
    ts_rows rows;
} ts_row_group;

typedef struct {
    ts_watch_request request;
    ts_rows rows;          // Empty for a summary without groups.
    ts_summary *summaries; // For a summary: one per expression.
    TS_LIST(ts_row_group) groups;
    uint64_t *by_debugger; // For each expression, the cells that the debugger had to read.
    TS_LIST(const ts_type *) untyped; // Variables that are read with no type and no cast.
    ts_strings left_out;              // Locals that are too large for a cell, or too many.
    bool has_changes;                 // Whether the rows were compared with earlier ones.
    bool is_transposed;               // As text, each expression gets a row.
    ts_headcount threads;
    const ts_tile *first_tile;
    size_t tile_count;
    uint64_t undecided;
    const ts_expression *where; // NULL without a condition.
} ts_watch;

ts_error ts_watch_threads(const ts_watch_request *request, ts_watch *watch);
ts_summary ts_summarise_rows(const ts_rows *rows, size_t column);

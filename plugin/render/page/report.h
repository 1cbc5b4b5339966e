// One stop, gathered from all the views: what `tile report` writes as JSON or as a page.
#pragma once

#include "engine/array.h"
#include "engine/listing.h"
#include "engine/stacks.h"
#include "engine/threads.h"
#include "engine/triage.h"
#include "engine/watch.h"
#include "render/json.h"
#include "render/page/origin.h"

// Users store reports. Keys may be added; raise this only when an older release would misread one.
enum { TS_REPORT_FORMAT = 1 };

typedef struct {
    const char *title;
    ts_watch watch;
} ts_report_table;

typedef struct {
    ts_origin origin;
    const char *selectors;    // As options. Empty for the whole grid.
    ts_grid_state grid_state; // Empty when no kernel is running.
    ts_thread focused;
    ts_triage triage;
    ts_stacks stacks;
    ts_tile_rows tiles;
    ts_thread_rows threads;
    ts_listing listing; // Of whole files.
    TS_LIST(ts_report_table) tables;
    TS_LIST(ts_array) arrays;
    ts_strings left_out; // Sentences.
    const char *title;   // Or NULL, for the names of the kernels.
} ts_report;

typedef enum {
    TS_REPORT_FOR_PAGE, // Each part is cut to a budget.
    TS_REPORT_TO_STORE, // Only long source files are cut.
    TS_REPORT_WHOLE,
} ts_report_extent;

// Opens an object, and writes "schema" and "command".
ts_json ts_open_report(ts_text *text);
// The members that follow those.
ts_error ts_report_json(ts_json *json, const ts_report *report, ts_report_extent extent);

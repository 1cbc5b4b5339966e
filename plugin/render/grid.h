// The views of the whole grid, in each format.
#pragma once

#include "engine/listing.h"
#include "engine/stacks.h"
#include "engine/threads.h"
#include "engine/triage.h"
#include "render/json.h"
#include "render/table.h"

void ts_threads_table(const ts_page *page, const ts_thread_rows *rows, ts_grouping grouping);
void ts_threads_json(ts_json *json, const ts_thread_rows *rows, ts_grouping grouping);
void ts_threads_csv(ts_text *csv, const ts_thread_rows *rows);

void ts_tiles_table(const ts_page *page, const ts_tile_rows *rows);
void ts_tiles_json(ts_json *json, const ts_tile_rows *rows);

void ts_stacks_text(const ts_page *page, const ts_stacks *stacks);
void ts_stacks_json(ts_json *json, const ts_stacks *stacks);

void ts_listing_text(const ts_page *page, const ts_listing *listing);
void ts_listing_json(ts_json *json, const ts_listing *listing);

enum { TS_MOST_FINDINGS_SHOWN = 8 };

// `tiles` is in words: "tiles 0-3".
void ts_finding_text(const ts_page *page, const ts_finding *finding, const char *tiles);
void ts_triage_text(const ts_page *page, const ts_triage *triage);
void ts_triage_json(ts_json *json, const ts_triage *triage);

// "Kernel 0, work: 2000 tiles of 1024 threads", on a line of its own.
void ts_kernel_title(const ts_page *page, const ts_kernel *kernel);

// A site is one call stack in one launch. What the debugger says of one of its threads holds for
// all, so it is asked once.
#pragma once

#include "base/map.h"
#include "tilescope/target.h"

typedef struct {
    const ts_tile *tile; // With `thread`, the witness that the debugger is asked about.
    uint32_t thread;
    uint32_t depth; // The number of calls.
    const uint64_t *pcs;
    ts_frames frames; // Empty until ts_site_frames.
    ts_map variables;
} ts_site;

typedef struct {
    ts_site *site;
    ts_mask threads;
} ts_crowd;

typedef TS_LIST(ts_crowd) ts_crowds;

// Sites belong to one entry, and to one stop.
void ts_forget_sites(void);
// Sorts some of a tile's live threads by site.
ts_error ts_find_crowds(ts_arena *arena, const ts_tile *tile, const ts_mask *threads,
                        ts_crowds *crowds);
ts_error ts_site_frames(ts_site *site, ts_frames *frames);

// Threads from many tiles of one launch, described in few words.
#pragma once

#include "model/set.h"

// Tiles, gathered by which of their threads belong. Zero-initialise one to use it.
typedef TS_LIST(struct ts_like_tiles) ts_members;

struct ts_like_tiles {
    ts_mask threads;
    ts_indices tiles;
};

// Add each tile once, in ascending order.
void ts_members_add(ts_members *members, uint64_t tile, const ts_mask *threads);
// "all threads", "odd threads", "thread 5" or "threads 0-31 64".
const char *ts_threads_text(const ts_mask *threads, ts_dim3 block);
// "tile 3" or "tiles 0-263".
const char *ts_tiles_text(const ts_indices *tiles);
// "odd threads of tiles 0-263; thread 0 of tile 300".
const char *ts_members_text(const ts_members *members, ts_dim3 block);

// The SET syntax: which tiles of a grid, or which threads of a tile.
#pragma once

#include "base/text.h"
#include "model/set_terms.h"

// A union. Zero-initialised, it is the set that the user did not give.
typedef struct {
    bool given, all, flagged, frozen;
    TS_LIST(ts_set_term) terms;
} ts_set;

enum { TS_MAX_SET_LENGTH = 256 };

// Adds to the union.
ts_error ts_set_parse(ts_set *set, const char *text);
ts_set ts_set_of(uint64_t index);
ts_set ts_set_keep(ts_arena *arena, const ts_set *set);

// These three look at `all` and the terms. What is flagged or frozen is the engine's knowledge.
bool ts_set_has(const ts_set *set, uint64_t index, ts_dim3 extent);
ts_mask ts_set_mask(const ts_set *set, ts_dim3 extent);
// How many members lie below `limit`. Fails for a union too large to count.
bool ts_set_count(const ts_set *set, ts_dim3 extent, uint64_t limit, uint64_t *count);

// Fails when a term reaches outside the extent. `noun` is "tile" or "thread".
ts_error ts_set_check(const ts_set *set, ts_dim3 extent, const char *noun);
// False unless the set names exactly one member.
bool ts_set_single(const ts_set *set, ts_dim3 extent, uint64_t *index);

typedef TS_LIST(uint64_t) ts_indices;

// Ascending indices in SET syntax: "0-31 40 65-127:2".
const char *ts_indices_text(const ts_indices *indices);
const char *ts_mask_text(const ts_mask *mask);
// "3" in one dimension, else "(1,2,0)".
const char *ts_position_text(uint64_t index, ts_dim3 extent);
const char *ts_dim3_text(ts_dim3 value);

// Which threads carry a mark, such as frozen or flagged. It also covers tiles that have not begun.
#pragma once

#include "model/set.h"
#include "tilescope/target.h"

// The same threads in each of some tiles.
typedef struct {
    ts_launch_id launch;
    ts_set tiles;
    ts_mask threads;
} ts_patch;

typedef TS_LIST(ts_patch) ts_region;

typedef struct {
    ts_launch launch;
    const char *name; // Of its kernel, as --in-kernel takes it.
} ts_named_launch;

typedef TS_LIST(ts_named_launch) ts_named_launches;

// Changes in the order that they were made.
typedef struct {
    ts_arena *memory; // Its own.
    TS_LIST(struct ts_mark_change) changes;
} ts_marks;

struct ts_mark_change {
    ts_region region;
    bool marks, inverted;
    ts_named_launches lasting; // Later launches of these kernels get the same change.
};

// Marks or unmarks the region or, if `inverted`, all else in the launches that it names.
void ts_marks_change(ts_marks *marks, const ts_region *region, bool mark, bool inverted);
// Makes the last change hold in later launches too. Give every launch that is running.
void ts_marks_prolong(ts_marks *marks, const ts_named_launches *running);
void ts_marks_clear(ts_marks *marks);
ts_mask ts_marks_of(const ts_marks *marks, const ts_launch *launch, uint64_t tile);
// Whether any tile from `first` on is marked. In a vast grid it may answer yes without looking.
bool ts_marks_reach(const ts_marks *marks, const ts_launch *launch, uint64_t first);

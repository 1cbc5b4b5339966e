// Questions about the paths between two safepoints of one function, whatever the order of its code.
#pragma once

#include "tilescope/translated.h"

// It holds for a safepoint and itself only in a loop.
bool tsrt_leads_to(uint64_t from, uint64_t to);

// What may have been merged into the store that this safepoint precedes.
ts_merging tsrt_merging_at(uint64_t safepoint);

typedef enum {
    TSRT_NOT_PAST,
    TSRT_PAST_IN_LOOP, // It may also lie on the way to the barrier's next turn.
    TSRT_PAST,
} tsrt_progress_past;

// Whether the place lies where all paths from the barrier join those that go round it, or later.
tsrt_progress_past tsrt_lies_past(uint64_t place, uint64_t barrier);

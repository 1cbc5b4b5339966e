// What the loops that a thread stands in, at every level of its stack, say about a hang.
#pragma once

#include "base/map.h"
#include "model/loops.h"
#include "tilescope/target.h"

// Zero-initialise one to use it.
typedef struct {
    ts_map functions, addresses;
} ts_loop_memo;

typedef struct {
    const char *unreadable; // Why none of the stack's code can be judged, or NULL.
    const ts_loop *endless; // One with no way out, or whose exit tests nothing changes.
    bool only_counts;       // There are loops, and the thread ends each by itself.
} ts_loop_verdict;

ts_error ts_judge_loops(ts_loop_memo *memo, const ts_frames *stack, ts_loop_verdict *verdict);

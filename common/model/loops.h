// Finds out what can end the loops around an instruction.
#pragma once

#include "base/memory.h"
#include "tilescope/effects.h"

// How a value differs from one round of a loop to the next.
typedef enum {
    TS_UNCHANGED,
    TS_COMPUTED, // By the thread alone, as a counter is.
    TS_FETCHED,  // From outside the thread, or in a way that is not known.
} ts_change;

typedef struct {
    uint64_t head;
    uint64_t test;    // Its first way out, or 0 if it has none.
    ts_change change; // The greatest among its ways out.
    bool calls;
} ts_loop;

typedef TS_LIST(ts_loop) ts_loops;
typedef struct ts_loop_finder ts_loop_finder;

// For one function. It lasts as long as ts_scratch, and examines each loop once.
ts_loop_finder *ts_make_loop_finder(ts_effects code);
// In no particular order.
ts_loops ts_loops_around(ts_loop_finder *finder, uint64_t pc);

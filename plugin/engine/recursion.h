// A step over a line ends at addresses, which a recursive call on that line reaches too. A warp
// that has stopped in such a call is led back to the frame in which its step began.
#pragma once

#include "tilescope/target.h"

typedef struct {
    uint32_t depth; // Of its call stack, without a gate's calls.
    ts_frames line;
    uint64_t caller; // Its return address, or 0.
    ts_addresses ends;
} ts_step_origin;

ts_error ts_note_step_origin(const ts_tile *tile, uint32_t thread, ts_addresses ends,
                             ts_step_origin *origin);
// Where the thread must go next. It is empty once its step has ended.
ts_error ts_find_way_back(const ts_tile *tile, uint32_t thread, const ts_step_origin *origin,
                          ts_addresses *goals);

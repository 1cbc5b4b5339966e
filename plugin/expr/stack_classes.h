// A stack class is one call stack in one launch. What the debugger says of one of its threads holds
// for all, so it is asked once.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "tilescope/target.h"

#include <string.h>

typedef struct {
    const ts_tile *tile; // With `thread`, the sample thread that the debugger is asked about.
    uint32_t thread;
    uint32_t depth; // The number of calls.
    const uint64_t *pcs;
    ts_frames frames; // Empty until ts_stack_class_frames.
    ts_map variables;
} ts_stack_class;

typedef struct {
    ts_stack_class *stack_class;
    ts_mask threads;
} ts_stack_group;

typedef TS_LIST(ts_stack_group) ts_stack_groups;

// Sorts some of a tile's live threads by stack class. The classes belong to the stop.
ts_error ts_find_stack_groups(ts_arena *arena, const ts_tile *tile, const ts_mask *threads,
                              ts_stack_groups *stack_groups);
static inline bool ts_is_python_file(const char *file) {
    return file && ts_equal(strrchr(file, '.'), ".py");
}

// Triton describes each inlined call as one of the kernel itself, with all its variables and none
// of their values. This gives the level that has those, and for any other frame its own.
uint32_t ts_level_with_variables(ts_frames frames, uint32_t level);
ts_error ts_stack_class_frames(ts_stack_class *stack_class, ts_frames *frames);

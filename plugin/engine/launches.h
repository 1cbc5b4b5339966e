// Which kernel a launch runs, and which of that kernel's launches it is.
#pragma once

#include "engine/selection.h"

typedef struct {
    const char *kernel; // As the source names it, or "??".
    const char *symbol; // Of a GPU's kernel, or NULL.
    ts_launch_number number;
} ts_launch_facts;

static inline bool ts_is_known_launch(ts_launch_number number) {
    return number.first == number.last;
}

// Of a tile's launch. The answers are kept for one stop.
ts_error ts_number_launch(const ts_tile *tile, ts_launch_number *number);
ts_error ts_describe_launch(const ts_tile *tile, ts_launch_facts *facts);
// "launch 150 of normalise", or "a launch of normalise".
const char *ts_launch_text(ts_launch_facts facts);

static inline bool ts_names_launches(const ts_set *launches) {
    return launches->given && !launches->all;
}

// The name may also be the kernel's symbol.
bool ts_names_kernel(const char *name, ts_launch_facts facts);
// Whether the set has one of the numbers that the launch may have. A set not given has all.
bool ts_launches_may_have(const ts_set *launches, ts_launch_number number);
// The same test as the next, of a launch that need not be resident.
bool ts_test_launch(const ts_selector *selector, ts_launch_facts facts, const char **remark);
// Tests --launch and --in-kernel. `remark` is NULL unless the launch only may be a chosen one.
ts_error ts_chooses_launch(const ts_selector *selector, const ts_tile *tile, bool *answer,
                           const char **remark);

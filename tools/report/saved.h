// Reads the JSON that `tile report` wrote. It touches nothing but its arguments and ts_scratch.
#pragma once

#include "engine/stacks.h"
#include "engine/triage.h"
#include "render/page/origin.h"

enum { TS_MAX_SAVED_BYTES = 256 << 20 };

typedef struct {
    ts_finding finding; // Without pointers into a stop: no tile, barrier or fault.
    const char *tiles;  // In words.
    const char *json;   // All its members, without the braces.
} ts_saved_finding;

typedef struct {
    ts_origin origin;
    TS_LIST(ts_saved_finding) findings;
    ts_strings notes;
    ts_stack_nodes roots;
} ts_saved;

// Takes any bytes. The result does not point into them.
ts_error ts_read_saved(const char *bytes, size_t size, ts_saved *saved);
// For more than TS_MAX_SAVED_BYTES.
ts_error ts_too_large_to_read(void);
// The length of a byte order mark at their start, or 0.
size_t ts_mark_length(const char *bytes, size_t size);

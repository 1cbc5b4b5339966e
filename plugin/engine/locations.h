// Source locations as addresses of GPU code, without the debugger's silent moves to other lines.
#pragma once

#include "tilescope/target.h"

typedef struct {
    const char *file; // NULL for the debugger's current one.
    uint32_t line;    // 0 when the location is no line, but a function or an address.
} ts_named_line;

ts_named_line ts_line_named_by(const char *location);
// Makes the addresses that the debugger gave for a line those at which that line begins.
ts_error ts_correct_line_addresses(ts_named_line named, ts_addresses *addresses);

// The line that the debugger has taken instead, because the named one has no code at an address.
typedef struct {
    uint32_t line; // 0 when it has taken the named one.
    bool is_in_later_function;
} ts_substitute;

ts_error ts_find_substitute(ts_named_line named, uint64_t address, ts_substitute *substitute);

// An empty location means the cursor. It gives at least one address.
ts_error ts_resolve_location(const char *location, ts_named_line *named, ts_addresses *addresses);

typedef struct {
    ts_addresses addresses;
    const char *name;   // Such as "kernel.cu:16".
    const char *remark; // NULL, or why that is not the line which was asked for.
} ts_goal;

// Where a tile should run to.
ts_error ts_find_goal(const char *location, ts_goal *goal);

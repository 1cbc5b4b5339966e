// Takes apart a location that the debugger could not resolve.
#pragma once

#include "base/text.h"

// An address has none of these.
typedef struct {
    const char *file;     // NULL when not given.
    const char *function; // Without template arguments and parameters, or NULL.
    bool has_template_arguments;
    uint32_t line;
} ts_written_location;

ts_error ts_parse_location(const char *text, ts_written_location *location);

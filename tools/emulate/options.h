// The options of `tilescope emulate`.
#pragma once

#include "tools/options.h"

typedef struct {
    // Each has the values that were given. A switch has empty ones.
    ts_strings json, sarif, html, suppress, kernels, tiles, keep_going;
    bool has_any, finds_races;
    char **command; // Ends with NULL.
} ts_emulate_options;

enum { TS_EMULATE_OPTION_COUNT = 8 };
extern const ts_tool_option ts_emulate_option_table[];

ts_error ts_read_emulate_options(const ts_command_line *line, ts_emulate_options *chosen);

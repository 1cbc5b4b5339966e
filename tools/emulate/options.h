// The options of `tilescope emulate`.
#pragma once

#include "base/text.h"

typedef struct {
    // Each has the values that were given. A switch has empty ones.
    ts_strings races, json, sarif, html, suppress, kernels, tiles, keep_going, help;
    bool has_any, finds_races;
    char **command; // Ends with NULL.
} ts_emulate_options;

ts_error ts_read_emulate_options(char **words, ts_emulate_options *chosen);
const char *ts_emulate_usage(void);

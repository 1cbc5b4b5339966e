// The functions that a CUDA source defines, found by its braces. Code that was never compiled is
// in no debug info, so only the text can tell a template from a mistyped line.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name; // Unqualified.
    uint32_t first_line, last_line;
    bool is_template; // Or a member of one.
    bool is_kernel, is_device;
} ts_definition;

typedef struct {
    TS_LIST(ts_definition) definitions;
    uint32_t lines;
} ts_outline;

ts_outline ts_outline_of(const char *source);

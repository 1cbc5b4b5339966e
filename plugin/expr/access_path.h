// Recognises an expression that only names a variable or a part of one, such as `&a.b->c[3]`.
// LLDB can follow that without its compiler, which is slow and misses some names.
#pragma once

#include <stdbool.h>

typedef struct {
    bool takes_address;
    const char *root;  // A variable, or a register with its `$`.
    const char *steps; // Members and constant subscripts, without spaces. It may be empty.
} ts_access_path;

bool ts_parse_access_path(const char *text, ts_access_path *path);

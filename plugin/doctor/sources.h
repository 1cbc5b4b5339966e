// Finds source files where the debugger would.
#pragma once

#include "doctor/checks.h"

typedef struct {
    ts_strings folders;
    TS_LIST(struct ts_substitution) substitutions;
} ts_source_path;

struct ts_substitution {
    const char *from, *to;
};

// The debugger's settings, and in the shell their defaults.
ts_error ts_read_source_path(ts_source_path *search);
// Where the file that was compiled as `recorded` is now, or NULL.
const char *ts_find_source(const ts_source_path *search, const char *recorded);
// NULL if it cannot be read, or is too large to be a source.
const char *ts_read_source(const char *path);
// Those of `recorded` that can be found, and the headers beside them that they include. A header
// of templates that are never instantiated is in no debug info.
ts_strings ts_sources_and_headers(const ts_source_path *search, const ts_strings *recorded);

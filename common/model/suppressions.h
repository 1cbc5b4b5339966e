// The rules that hide findings, and the patterns for functions. The emulator's runtime links it
// too.
#pragma once

#include "model/hazard_names.h"

enum { TS_MOST_SUPPRESSION_BYTES = 1 << 20 };

typedef struct {
    uint32_t number; // Of its line.
    const char *text;
    uint32_t kinds;
    const char *function, *file; // At most one is not NULL.
    uint32_t first_line, last_line;
} ts_suppression;

typedef struct {
    ts_suppression *items;
    size_t count;
    char *text; // All of the file.
    size_t size;
    char *pieces;
} ts_suppressions;

// After false, `complaint` says what is wrong. Free them either way.
bool ts_read_suppressions(const char *path, ts_suppressions *rules, char complaint[TS_HAZARD_TEXT]);
void ts_free_suppressions(void *rules);
bool ts_suppresses(const ts_suppression *rule, const ts_hazard *hazard);
// A sentence that names the rules which have matched nothing. It is empty if all have.
void ts_describe_unused_rules(const ts_suppressions *rules, const bool *is_used,
                              char text[TS_HAZARD_TEXT]);

// With the wildcards * and ?. The pattern may leave out scopes and the arguments of templates.
bool ts_matches_function(const char *pattern, const char *function);

// Strings, all in ts_scratch unless an arena is given.
#pragma once

#include "base/memory.h"

#include <stdint.h>

// A growing string. Zero-initialise one to use it.
typedef struct {
    char *data;
    size_t length, capacity;
} ts_text;

typedef TS_LIST(const char *) ts_strings;

void ts_add_bytes(ts_text *text, const char *bytes, size_t length);
void ts_add(ts_text *text, const char *string);
void ts_addf(ts_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void ts_add_unsigned(ts_text *text, uint64_t number);
void ts_add_repeated(ts_text *text, const char *string, size_t times);
const char *ts_string(const ts_text *text);

const char *ts_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *ts_substring(ts_arena *arena, const char *start, size_t length);
// A copy that outlives the entry. NULL stays NULL.
const char *ts_keep(ts_arena *arena, const char *string);
ts_error ts_keep_error(ts_arena *arena, ts_error error);
// For a caller that can do without the answer, but must still stop at Ctrl-C.
static inline ts_error ts_only_interruption(ts_error error) {
    return ts_has_kind(error, TS_ERROR_INTERRUPTED) ? error : NULL;
}
// Without white space at either end.
const char *ts_trim(const char *start, size_t length);
const char *ts_skip_space(const char *string);
// Either may be NULL.
bool ts_equal(const char *a, const char *b);
bool ts_starts_with(const char *string, const char *prefix);
// Without the empty parts.
ts_strings ts_split(const char *text, const char *separators);
// Without their newlines. Empty lines count, and NULL has none.
ts_strings ts_lines(const char *text);
// Of a whole number up to INT32_MAX. `what` names it in the error.
ts_error ts_parse_count(const char *text, const char *what, uint32_t *count);
// "1 thread", "2 threads".
const char *ts_plural(uint64_t count, const char *noun);

// Reads the next character and moves past it. Invalid UTF-8 reads as U+FFFD.
int32_t ts_next_character(const char **string);
// Terminal columns.
size_t ts_width(const char *string);
// At most `width` columns, with control characters made harmless and an ellipsis where it is cut.
const char *ts_fit(const char *string, size_t width);
// The user's own words, short enough for an error message.
const char *ts_excerpt(const char *string);

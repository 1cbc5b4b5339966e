// Preprocessed C++ as tokens, which can be edited without moving any line.
#pragma once

#include "base/text.h"

// What a line marker says.
typedef struct {
    const char *name, *quoted;
    bool is_system;
} ts_source_file;

typedef enum { TS_NO_TOKEN, TS_WORD, TS_LITERAL, TS_SIGN } ts_token_kind;

// `<` and `>` always stand alone, so `<<<` is three tokens however it is spaced.
typedef struct ts_source_token {
    const char *text;
    uint32_t length, line;
    const ts_source_file *file;
    struct ts_source_token *partner; // Of a bracket.
    struct ts_source_token *parent;  // The bracket that it is inside, or NULL.
    const char *instead;             // What to write in its place, or NULL.
    ts_token_kind kind;
    bool on_device, names_kernel;
} ts_source_token;

// From `first` up to `end`, which is not a part.
typedef struct {
    ts_source_token *first, *end;
} ts_span;

typedef TS_LIST(ts_span) ts_spans;

typedef struct {
    const char *text;
    ts_span tokens;   // A few of kind TS_NO_TOKEN lie beyond each end, so looking around is safe.
    ts_strings files; // Each that a line marker enters.
} ts_unit;

enum { TS_MOST_TOKENS = 4 << 20, TS_MOST_NESTING = 1024 };

ts_error ts_read_tokens(const char *text, ts_unit *unit);
ts_strings ts_entered_files(const char *text);
// clang's preprocessor counts the lines of a raw string twice. This puts them right.
const char *ts_mend_lines(const char *text);
typedef TS_LIST(ts_source_token) ts_headers;
// The name in each #include that the preprocessor's -dI shows, and that it did not enter.
ts_headers ts_missing_headers(const char *text);
// With the edits, and without the pragmas that only nvcc knows.
const char *ts_edited_text(const ts_unit *unit);

bool ts_is(const ts_source_token *token, const char *text);
// The words are separated by spaces.
bool ts_is_any(const ts_source_token *token, const char *words);
bool ts_opens(const ts_source_token *token);
// The next token, stepping over a whole bracket.
ts_source_token *ts_after(const ts_source_token *token);
// Whether it ends a statement, a bracket or the text.
bool ts_ends(const ts_source_token *token);
const char *ts_original(const ts_source_token *token);
// "FILE:LINE: ...".
ts_error ts_error_at(const ts_source_token *token, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void ts_prepend(ts_source_token *token, const char *text);
void ts_append(ts_source_token *token, const char *text);
void ts_erase(ts_span span);
// The edited tokens on one line.
const char *ts_spelled(ts_span span);
// The edited tokens, which keep their own lines wherever they are put.
const char *ts_placed(ts_span span);
// Our own code, at the token's line, about which the compiler does not warn.
const char *ts_quietly(const ts_source_token *token, const char *code);

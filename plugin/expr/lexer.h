// C tokens, and the checks that every expression passes before anything evaluates it.
#pragma once

#include "base/text.h"

enum { TS_MAX_EXPRESSION_LENGTH = 4096, TS_MAX_NESTING = 64, TS_MAX_EXPRESSIONS = 64 };

typedef struct {
    enum { TS_END, TS_NAME, TS_NUMBER, TS_QUOTED, TS_SYMBOL } kind;
    const char *start;
    size_t length;
} ts_token;

// Reads the token at the cursor, and moves past it.
ts_token ts_next_token(const char **cursor);
bool ts_token_is(ts_token token, const char *text);
const char *ts_token_text(ts_token token);
// +1 for an opening bracket, -1 for a closing one, else 0.
int ts_token_nesting(ts_token token);

// Refuses what is empty, too long, too deep or unbalanced, or would change the program.
ts_error ts_check_expression(const char *text);
// Splits at top-level commas, and checks each part.
ts_error ts_split_expressions(const char *text, ts_strings *expressions);
// The names that could be variables: those that are not members.
ts_strings ts_names_in(const char *text);

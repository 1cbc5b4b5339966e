#include "expr/lexer.h"

#include <ctype.h>
#include <string.h>

static const char *const MUTATORS[] = {
    "<<=", ">>=", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "="};
static const char *const PAIRS[] = {"->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "::"};

static bool in_name(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static size_t number_length(const char *start) {
    const char *exponents = tolower((unsigned char)start[1]) == 'x' ? "pP" : "eE", *at = start + 1;
    // A quote may separate digits.
    while (in_name(*at) || *at == '.' || (*at == '\'' && in_name(at[1])) ||
           ((*at == '+' || *at == '-') && strchr(exponents, at[-1])))
        at++;
    return at - start;
}

static size_t quoted_length(const char *start) {
    const char *at = start + 1;
    while (*at && *at != *start && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at - start + (*at != '\0');
}

static size_t longest_match(const char *start, const char *const *symbols, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (ts_starts_with(start, symbols[index]))
            return strlen(symbols[index]);
    return 1;
}

ts_token ts_next_token(const char **cursor) {
    const char *start = ts_skip_space(*cursor);
    ts_token token = {TS_END, start, 0};
    if (isdigit((unsigned char)*start) || (*start == '.' && isdigit((unsigned char)start[1]))) {
        token = (ts_token){TS_NUMBER, start, number_length(start)};
    } else if (in_name(*start)) {
        token.kind = TS_NAME;
        while (in_name(start[token.length]))
            token.length++;
    } else if (*start == '"' || *start == '\'') {
        token = (ts_token){TS_QUOTED, start, quoted_length(start)};
    } else if (*start) {
        size_t mutator = longest_match(start, MUTATORS, TS_COUNT(MUTATORS));
        size_t pair = longest_match(start, PAIRS, TS_COUNT(PAIRS));
        token = (ts_token){TS_SYMBOL, start, TS_MAX(mutator, pair)};
    }
    *cursor = start + token.length;
    return token;
}

bool ts_token_is(ts_token token, const char *text) {
    return token.length == strlen(text) && !memcmp(token.start, text, token.length);
}

const char *ts_token_text(ts_token token) {
    return ts_substring(ts_scratch, token.start, token.length);
}

int ts_token_nesting(ts_token token) {
    if (token.kind != TS_SYMBOL)
        return 0;
    return strchr("([{", *token.start) ? 1 : strchr(")]}", *token.start) ? -1 : 0;
}

ts_error ts_check_expression(const char *text) {
    if (!*ts_skip_space(text))
        return ts_errorf("An expression is missing. Write one, or remove the extra comma.");
    int depth = 0;
    const char *cursor = text;
    for (ts_token token; depth >= 0 && (token = ts_next_token(&cursor)).kind;) {
        depth += ts_token_nesting(token);
        if (depth > TS_MAX_NESTING)
            return ts_errorf("An expression may nest at most %d brackets deep. Simplify it.",
                             TS_MAX_NESTING);
        if (ts_token_is(token, "$tile") && *ts_skip_space(cursor) == '(')
            return ts_errorf(
                "$tile() cannot run inside a tile command. Put its value in a variable first.");
        for (size_t index = 0; index < TS_COUNT(MUTATORS); index++)
            if (ts_token_is(token, MUTATORS[index]))
                return ts_errorf("The %s in \"%s\" would change the program. Compare with ==, or "
                                 "use `set var` to change one thread.",
                                 MUTATORS[index], ts_excerpt(text));
    }
    if (depth)
        return ts_errorf("The brackets in \"%s\" do not pair up. Add the missing one.",
                         ts_excerpt(text));
    if (strlen(text) > TS_MAX_EXPRESSION_LENGTH)
        return ts_errorf("An expression is at most %d characters long. Split it into columns.",
                         TS_MAX_EXPRESSION_LENGTH);
    if (strchr(text, '\n'))
        return ts_errorf("An expression must be on one line. Remove the line break.");
    return NULL;
}

ts_error ts_split_expressions(const char *text, ts_strings *expressions) {
    const char *cursor = text, *start = text;
    ts_token token;
    int depth = 0;
    do {
        token = ts_next_token(&cursor);
        depth += ts_token_nesting(token);
        if (token.kind && (depth || !ts_token_is(token, ",")))
            continue;
        if (expressions->count == TS_MAX_EXPRESSIONS)
            return ts_errorf("A command takes at most %d expressions. Use a second one.",
                             TS_MAX_EXPRESSIONS);
        const char *expression = ts_trim(start, token.start - start);
        TS_TRY(ts_check_expression(expression));
        *TS_PUSH(ts_scratch, *expressions) = expression;
        start = cursor;
    } while (token.kind);
    return NULL;
}

ts_strings ts_names_in(const char *text) {
    ts_strings names = {0};
    for (ts_token token, before = {0}; (token = ts_next_token(&text)).kind; before = token)
        if (token.kind == TS_NAME && !ts_token_is(before, ".") && !ts_token_is(before, "->") &&
            !ts_token_is(before, "::"))
            *TS_PUSH(ts_scratch, names) = ts_token_text(token);
    return names;
}

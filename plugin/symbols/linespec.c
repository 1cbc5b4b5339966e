#include "symbols/linespec.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || (unsigned char)letter >= 0x80;
}

static const char *past_word(const char *text) {
    while (is_in_word(*text))
        text++;
    return text;
}

// "16", "+3", "file.cu:16" or "'a file.cu':16".
static bool parse_line(const char *location, ts_linespec *linespec) {
    const char *colon = strrchr(location, ':'), *number = colon ? colon + 1 : location;
    bool has_sign = *number == '+' || *number == '-';
    const char *digits = number + has_sign;
    if (colon == location || !*digits || digits[strspn(digits, "0123456789")])
        return false;
    *linespec = (ts_linespec){has_sign && !colon ? TS_AT_LINE_OFFSET : TS_AT_LINE,
                              .line = strtoll(number, NULL, 10)};
    if (colon) {
        size_t length = colon - location;
        size_t quote = length > 2 && strchr("'\"", *location) && colon[-1] == *location;
        linespec->file = ts_substring(ts_scratch, location + quote, length - 2 * quote);
    }
    return true;
}

static bool starts_with_word(const char *text, const char *word) {
    return ts_starts_with(text, word) && !is_in_word(text[strlen(word)]);
}

// What follows a line or a plain name, such as a condition, or NULL. A signature has spaces too.
static const char *excess_in(const char *location) {
    if (ts_starts_with(location, "operator"))
        return NULL;
    const char *first_end = past_word(location);
    for (const char *at = location + (*location != '\0'); *at; at++) {
        if (!isspace((unsigned char)*at) || (at != first_end && !isdigit((unsigned char)at[-1])))
            continue;
        const char *rest = ts_skip_space(at);
        if (starts_with_word(rest, "if") || starts_with_word(rest, "thread") ||
            !strpbrk(rest, ":(<"))
            return rest;
    }
    return NULL;
}

// "work", "ns::work(int)" or "file.cu:work", with any quotes.
static bool parse_function(const char *location, ts_linespec *linespec) {
    ts_text unquoted = {0};
    for (const char *at = location; *at; at++)
        ts_add_bytes(&unquoted, at, *at != '\'');
    const char *name = ts_string(&unquoted), *colon = strchr(name, ':');
    *linespec = (ts_linespec){TS_AT_FUNCTION};
    const char *dot = colon ? memrchr(name, '.', colon - name) : NULL;
    if (dot && dot > name && dot + 1 < colon && past_word(dot + 1) == colon && colon[1] != ':') {
        linespec->file = ts_substring(ts_scratch, name, colon - name);
        name = colon + 1;
    }
    linespec->text = name;
    return *name && (isalpha((unsigned char)*name) || strchr("_:(~", *name));
}

ts_error ts_parse_linespec(const char *location, ts_linespec *linespec) {
    if (*location == '*') {
        *linespec =
            (ts_linespec){TS_AT_ADDRESS, .text = ts_trim(location + 1, strlen(location + 1))};
        return NULL;
    }
    if (parse_line(location, linespec))
        return NULL;
    const char *excess = excess_in(location);
    if (excess)
        return ts_errorf("\"%s\" is not part of a location. Remove it.", ts_excerpt(excess));
    if (parse_function(location, linespec))
        return NULL;
    return ts_errorf("\"%s\" is not a location. Give FILE:LINE, a function or *ADDRESS.",
                     ts_excerpt(location));
}

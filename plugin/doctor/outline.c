#include "doctor/outline.h"

#include "expr/lexer.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *at;
    uint32_t line;
} scanner;

static void skip_to(scanner *scan, const char *end) {
    for (; scan->at < end; scan->at++)
        scan->line += *scan->at == '\n';
}

// A backslash continues a line.
static const char *end_of_line(const char *at) {
    while (*at && *at != '\n')
        at += 1 + (*at == '\\' && at[1]);
    return at;
}

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

// A word or one other character, and "" at the end. Comments, literals and directives are skipped.
static const char *next_token(scanner *scan) {
    for (;;) {
        const char *end = scan->at;
        ts_token token = ts_next_token(&end);
        if (ts_starts_with(token.start, "/*")) {
            end = strstr(token.start + 2, "*/");
            end = end ? end + 2 : strchr(token.start, '\0');
        } else if (ts_starts_with(token.start, "//") || *token.start == '#') {
            end = end_of_line(token.start);
        } else if (token.kind != TS_QUOTED) {
            if (token.kind == TS_SYMBOL)
                token.length = 1; // `>>` may close two templates.
            skip_to(scan, token.start + token.length);
            return ts_token_text(token);
        }
        skip_to(scan, end);
    }
}

// Moves past the bracket that closes the one just read.
static void skip_nested(scanner *scan, char opener, char closer) {
    const char *token;
    for (size_t depth = 1; depth && *(token = next_token(scan));)
        depth += (*token == opener) - (*token == closer);
}

// Attributes such as __launch_bounds__(256) look like a function's name and parameters.
static bool can_name_function(const char *word) {
    return is_in_word(*word) && !ts_starts_with(word, "__") && !ts_equal(word, "alignas") &&
           !ts_equal(word, "decltype");
}

ts_outline ts_outline_of(const char *source) {
    ts_outline outline = {0};
    scanner scan = {source, 1};
    TS_LIST(bool) scopes = {0}; // Of each open class or namespace: whether it is in a template.
    ts_definition next = {0};
    const char *word = "";
    for (const char *token; *(token = next_token(&scan));) {
        bool is_in_template = scopes.count && scopes.items[scopes.count - 1];
        next.first_line = next.first_line ?: scan.line;
        if (*token == '<' && !ts_equal(word, "operator")) {
            next.is_template |= ts_equal(word, "template") && *ts_skip_space(scan.at) != '>';
            if (!next.name && !ts_equal(word, "="))
                skip_nested(&scan, '<', '>');
        } else if (*token == '(') {
            next.name = next.name ?: can_name_function(word) ? word : NULL;
            skip_nested(&scan, '(', ')');
        } else if (*token == '{' && next.name) {
            skip_nested(&scan, '{', '}');
            next.last_line = scan.line;
            next.is_template |= is_in_template;
            *TS_PUSH(ts_scratch, outline.definitions) = next;
        } else if (*token == '{') {
            *TS_PUSH(ts_scratch, scopes) = is_in_template || next.is_template;
        } else if (*token == '}') {
            scopes.count -= scopes.count > 0;
        } else if (*token == '=' || (is_in_word(*token) && !ts_equal(word, "operator"))) {
            // After an = come expressions, in which < opens nothing and no word names a function.
            word = ts_equal(word, "=") || ts_equal(word, "operator") ? word : token;
            next.is_kernel |= ts_equal(token, "__global__");
            next.is_device |= ts_equal(token, "__device__");
        }
        if (strchr(";{}", *token)) {
            next = (ts_definition){0};
            word = "";
        }
    }
    outline.lines = scan.line - (scan.at == source || scan.at[-1] == '\n');
    return outline;
}

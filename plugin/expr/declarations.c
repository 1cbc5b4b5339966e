#include "expr/declarations.h"

#include "expr/parsing.h"
#include "expr/places.h"
#include "model/names.h"

#include <ctype.h>
#include <string.h>

static ts_token next_token(const char **cursor) {
    for (;;) {
        const char *at = ts_skip_space(*cursor), *end = NULL;
        if (ts_starts_with(at, "//"))
            end = strchrnul(at, '\n');
        else if (ts_starts_with(at, "/*"))
            end = (end = strstr(at + 2, "*/")) ? end + 2 : strchr(at, '\0');
        if (!end)
            return ts_next_token(cursor);
        *cursor = end;
    }
}

static int nesting_of(ts_token token) {
    return ts_token_nesting(token) + ts_token_is(token, "<") - ts_token_is(token, ">") -
           2 * ts_token_is(token, ">>");
}

// The cursor is past the opening bracket, and is moved past the closing one. Comments are left out.
static ts_strings take_list(const char **cursor) {
    enum { MOST_TOKENS = 1 << 14 };
    ts_strings parts = {0};
    ts_text part = {0};
    for (int depth = 1, count = 0; depth > 0; count++) {
        ts_token token = next_token(cursor);
        if (!token.kind || ts_token_is(token, ";") || count > MOST_TOKENS)
            return (ts_strings){0};
        depth += nesting_of(token);
        if (depth > 1 || (depth == 1 && !ts_token_is(token, ","))) {
            ts_addf(&part, "%.*s ", (int)token.length, token.start);
        } else {
            *TS_PUSH(ts_scratch, parts) = ts_string(&part);
            part = (ts_text){0};
        }
    }
    return parts;
}

// Without its scopes and its template's arguments.
static const char *own_name(const char *function) {
    const char *name = ts_function_name(function), *end = strchrnul(name, '<'), *start = end;
    while (start > name && !strchr(": ", start[-1]))
        start--;
    return ts_substring(ts_scratch, start, end - start);
}

static ts_strings definition_at(const char *cursor, const char *name) {
    if (!ts_token_is(next_token(&cursor), name))
        return (ts_strings){0};
    ts_token token = next_token(&cursor);
    if (ts_token_is(token, "<") && take_list(&cursor).count)
        token = next_token(&cursor);
    ts_strings parameters = ts_token_is(token, "(") ? take_list(&cursor) : (ts_strings){0};
    return ts_token_is(next_token(&cursor), "{") ? parameters : (ts_strings){0};
}

ts_strings ts_defined_parameters(const char *source, uint32_t line, const char *function) {
    const char *name = own_name(function), *end = source;
    for (; line && *end; line--)
        end = strchrnul(end + (end > source || *end == '\n'), '\n');
    ts_strings parameters = {0};
    size_t length = strlen(name);
    for (const char *at = end; length && !parameters.count && at-- > source;)
        if (!strncmp(at, name, length) &&
            (at == source || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')))
            parameters = definition_at(at, name);
    return parameters;
}

ts_strings ts_signature_parameters(const char *signature) {
    const char *name = ts_function_name(signature),
               *cursor = strstr(signature, name) + strlen(name);
    return *cursor++ == '(' ? take_list(&cursor) : (ts_strings){0};
}

const char *ts_declared_name(const char *declaration, const char **type) {
    const char *cursor = declaration;
    ts_token last = {0}, token;
    for (int depth = 0; (token = ts_next_token(&cursor)).kind; last = token) {
        if (!depth && (ts_token_is(token, "=") || ts_token_is(token, "[")))
            break;
        depth += nesting_of(token);
    }
    bool is_named = last.kind == TS_NAME && last.start > declaration;
    *type = is_named ? ts_format("%.*s%s", (int)(last.start - declaration), declaration,
                                 ts_token_is(token, "[") ? "*" : "")
                     : declaration;
    return is_named ? ts_token_text(last) : NULL;
}

static ts_error is_never_local(ts_scope *scope, const char *name, bool *answer) {
    (void)scope, (void)name;
    *answer = false;
    return NULL;
}

static const ts_error_info UNKNOWN = {TS_ERROR_NOT_FOUND, "There is no such name."};

static ts_error no_value(ts_scope *scope, const char *name, const ts_node **node) {
    (void)scope, (void)name, (void)node;
    return &UNKNOWN;
}

static ts_error no_type(ts_scope *scope, const char *name, const ts_type **type) {
    (void)scope, (void)name, (void)type;
    return &UNKNOWN;
}

const ts_type *ts_spelled_type(const char *text) {
    static const ts_type unknown = {.kind = TS_OPAQUE, .name = "void"};
    ts_parser parser = {.cursor = text, .scope = &(ts_scope){is_never_local, no_value, no_type}};
    ts_advance(&parser);
    const ts_type *type = ts_take_type(&parser);
    if (type && !parser.token.kind && type->kind != TS_REFERENCE)
        return type;
    const char *star = strrchr(text, '*');
    return star && !strpbrk(star, ">)") ? ts_pointer_type(&unknown, TS_UNQUALIFIED) : NULL;
}

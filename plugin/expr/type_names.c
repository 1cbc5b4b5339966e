#include "expr/literals.h"
#include "expr/parsing.h"
#include "expr/places.h"
#include "model/numbers.h"
#include "model/qualifiers.h"

#include <string.h>

static bool is_among(ts_token token, const char *words) {
    return token.kind == TS_NAME && strstr(words, ts_format(" %s ", ts_token_text(token)));
}

static bool skip_template_arguments(ts_parser *parser) {
    int depth = 0, brackets = 0;
    do {
        ts_token token = ts_advance(parser);
        brackets += ts_token_nesting(token);
        if (!token.kind || brackets < 0 || ts_token_is(token, "&&") || ts_token_is(token, "||"))
            return false;
        depth += ts_token_is(token, "<") - ts_token_is(token, ">") - 2 * ts_token_is(token, ">>");
    } while (depth > 0);
    return !depth;
}

const char *ts_take_name(ts_parser *parser, bool is_type) {
    ts_parser ahead = *parser;
    if (ahead.token.kind == TS_QUOTED)
        ts_advance(&ahead);
    if (!ts_accept(&ahead, "::") && parser->token.kind == TS_QUOTED)
        return NULL;
    do {
        if (ts_advance(&ahead).kind != TS_NAME)
            return NULL;
        ts_parser past = ahead;
        // `a < b > ::c` would be a comparison, but nobody writes it.
        if (ts_token_is(past.token, "<") && skip_template_arguments(&past) &&
            (is_type || ts_token_is(past.token, "::")))
            ahead = past;
    } while (ts_accept(&ahead, "::"));
    const char *name = ts_trim(parser->token.start, ahead.token.start - parser->token.start);
    *parser = ahead;
    return name;
}

// cuda-gdb writes a memory space as a qualifier: `@shared`.
static void take_qualifiers(ts_parser *parser, ts_space *space) {
    for (;; ts_advance(parser)) {
        ts_type named = {.name = parser->token.start};
        if (ts_token_is(parser->token, "@")) {
            ts_advance(parser);
            named.name = ts_format("@%s", ts_token_text(parser->token));
            ts_interpret_name(&named);
            *space = named.space;
        } else if (!is_among(parser->token, " const volatile __restrict__ __restrict restrict ")) {
            return;
        }
    }
}

static const ts_type *take_fundamental(ts_parser *parser, ts_space *space) {
    ts_text words = {0};
    while (
        is_among(parser->token, " signed unsigned char short int long float double bool void ")) {
        ts_addf(&words, "%s%s", words.length ? " " : "", ts_token_text(ts_advance(parser)));
        take_qualifiers(parser, space);
    }
    const char *name = ts_string(&words);
    if (!*name)
        return NULL;
    static const ts_type *const others[] = {&ts_double, &ts_float, &ts_bool, &ts_void};
    for (size_t index = 0; index < TS_COUNT(others); index++) // NOLINT(bugprone-sizeof-expression)
        if (strstr(name, others[index]->name))
            return others[index];
    ts_type integer = {
        .kind = TS_INT, .size = 4, .is_signed = !strstr(name, "unsigned"), .name = name};
    if (strstr(name, "char"))
        integer.size = 1;
    else if (strstr(name, "short"))
        integer.size = 2;
    else if (strstr(name, "long"))
        integer.size = 8;
    return ts_copy(ts_scratch, &integer, sizeof integer);
}

// Debug information leaves out the types that a program does not use, so the usual ones are known.
static const ts_type *take_named(ts_parser *parser) {
    if (is_among(parser->token, " struct class union enum typename "))
        ts_advance(parser);
    else if (parser->token.kind == TS_NAME && ts_names_local(parser, ts_token_text(parser->token)))
        return NULL;
    const char *name = ts_take_name(parser, true);
    const ts_type *type = NULL;
    const ts_node *value;
    if (!name || *name == '$' || ts_named_constant(name) ||
        !(is_among(parser->token, " const volatile ") || strchr(")*&>}(@", *parser->token.start)))
        return NULL;
    ts_error error = parser->scope->value(parser->scope, name, &value);
    if (error && error->kind != TS_ERROR_INTERRUPTED)
        error = parser->scope->type(parser->scope, name, &type);
    if (ts_has_kind(error, TS_ERROR_INTERRUPTED))
        parser->error = error;
    if (!error)
        return type;
    return ts_number_type(name + (ts_starts_with(name, "std::") ? strlen("std::") : 0)).type;
}

// What follows `float (*)` in `float (*)[4][8]`.
static const ts_type *take_extents(ts_parser *parser, const ts_type *element) {
    if (!ts_accept(parser, "["))
        return element;
    const ts_node *length = parser->token.kind == TS_NUMBER
                                ? ts_number_literal(ts_token_text(ts_advance(parser)))
                                : NULL;
    if (!length || length->type->kind != TS_INT || !ts_accept(parser, "]") ||
        !(element = take_extents(parser, element)))
        return NULL;
    return ts_array_type(element, length->constant);
}

static const ts_type *take_declarator(ts_parser *parser, const ts_type *type, ts_space space) {
    for (take_qualifiers(parser, &space); ts_accept(parser, "*"); take_qualifiers(parser, &space)) {
        type = ts_pointer_type(type, space);
        space = TS_UNQUALIFIED;
    }
    if (ts_accept(parser, "&")) {
        ts_type *reference = ts_copy(ts_scratch, ts_pointer_type(type, space), sizeof *reference);
        reference->kind = TS_REFERENCE;
        return reference;
    }
    ts_parser ahead = *parser;
    if (!ts_accept(&ahead, "(") || !ts_accept(&ahead, "*") || !ts_accept(&ahead, ")"))
        return take_extents(parser, type);
    *parser = ahead;
    type = take_extents(parser, type);
    return type ? ts_pointer_type(type, space) : NULL;
}

const ts_type *ts_take_type(ts_parser *parser) {
    ts_parser ahead = *parser;
    ts_space space = TS_UNQUALIFIED;
    take_qualifiers(&ahead, &space);
    const ts_type *type = take_fundamental(&ahead, &space) ?: take_named(&ahead);
    parser->error = ahead.error;
    if (type && (type = take_declarator(&ahead, type, space)))
        *parser = ahead;
    return type;
}

// The state that the parsers of expressions and of type names share.
#pragma once

#include "expr/lexer.h"
#include "expr/parser.h"

typedef struct {
    const char *cursor;
    ts_token token;
    ts_scope *scope;
    ts_error error; // The first.
} ts_parser;

static inline ts_token ts_advance(ts_parser *parser) {
    ts_token taken = parser->token;
    parser->token = ts_next_token(&parser->cursor);
    return taken;
}

static inline bool ts_accept(ts_parser *parser, const char *symbol) {
    bool found = ts_token_is(parser->token, symbol);
    if (found)
        ts_advance(parser);
    return found;
}

// A failure to tell becomes the parser's error.
static inline bool ts_names_local(ts_parser *parser, const char *name) {
    bool is_local = false;
    parser->error = parser->error ?: parser->scope->is_local(parser->scope, name, &is_local);
    return is_local;
}

// Takes a name such as `x`, `::a::b`, `'file.cu'::x` or `Tile<4>::rows`, or gives NULL. Only
// a type's name can end in template arguments.
const char *ts_take_name(ts_parser *parser, bool is_type);
// Takes a type such as `const unsigned char *`, or takes nothing and gives NULL.
const ts_type *ts_take_type(ts_parser *parser);

// A recursive descent parser, with precedence climbing for the binary operators. It builds typed
// nodes as it goes, because only the scope can tell whether `(a)*b` is a cast or a product: it
// tries a type on a copy of the parser, and goes back if there is none. A function that fails
// records the error in the parser and returns NULL.
#include "expr/parser.h"

#include "expr/functions.h"
#include "expr/literals.h"
#include "expr/operators.h"
#include "expr/parsing.h"
#include "expr/places.h"
#include "model/qualifiers.h"
#include "model/value.h"

#include <string.h>

enum { REPEAT_PRECEDENCE = 9 };

static const struct {
    const char *symbol;
    int precedence;
    ts_operation operation;
} OPERATORS[] = {
    {"||", 1, TS_OR},         {"&&", 2, TS_AND},
    {"|", 3, TS_BIT_OR},      {"^", 4, TS_BIT_XOR},
    {"&", 5, TS_BIT_AND},     {"==", 6, TS_EQUAL},
    {"!=", 6, TS_UNEQUAL},    {"<", 7, TS_LESS},
    {">", 7, TS_GREATER},     {"<=", 7, TS_LESS_OR_EQUAL},
    {"<<", 8, TS_SHIFT_LEFT}, {">=", 7, TS_GREATER_OR_EQUAL},
    {"+", 10, TS_ADD},        {">>", 8, TS_SHIFT_RIGHT},
    {"-", 10, TS_SUBTRACT},   {"or", 1, TS_OR},
    {"and", 2, TS_AND},       {"*", 11, TS_MULTIPLY},
    {"/", 11, TS_DIVIDE},     {"%", 11, TS_REMAINDER},
};

static const char *const BUILTINS[] = {[TS_THREAD_INDEX] = "threadIdx",
                                       [TS_TILE_INDEX] = "blockIdx",
                                       [TS_TILE_EXTENT] = "blockDim",
                                       [TS_GRID_EXTENT] = "gridDim"};

static const ts_node *parse_choice(ts_parser *parser);
static const ts_node *parse_unary(ts_parser *parser);

static const ts_node *refuse(ts_parser *parser, ts_error error) {
    parser->error = ts_has_kind(error, TS_ERROR_INTERRUPTED) ? error : parser->error ?: error;
    return NULL;
}

static const ts_node *syntax_error(ts_parser *parser) {
    return refuse(parser, parser->token.kind
                              ? ts_errorf("There is a syntax error at \"%s\".",
                                          ts_excerpt(parser->token.start))
                              : ts_errorf("There is a syntax error: it ends too soon."));
}

static const ts_node *closed_by(ts_parser *parser, const char *symbol, const ts_node *node) {
    return !node || ts_accept(parser, symbol) ? node : syntax_error(parser);
}

static const char *type_text(const ts_node *node) {
    return ts_excerpt(ts_bare_name(node->type));
}

static const ts_node *refuse_untyped(ts_parser *parser, const ts_node *bytes) {
    return refuse(parser, ts_error_of(ts_untyped_text(bytes->type)));
}

static const ts_node *does_not_apply(ts_parser *parser, const char *symbol, const ts_node *left,
                                     const ts_node *right) {
    const ts_node *bytes = right && ts_is_untyped_bytes(right->type) ? right : left;
    if (ts_is_untyped_bytes(bytes->type))
        return refuse_untyped(parser, bytes);
    return refuse(parser,
                  ts_errorf("%s does not apply to %s%s%s. Cast it, or name a part of it.", symbol,
                            type_text(left), right ? " and " : "", right ? type_text(right) : ""));
}

static const ts_node *cast(ts_parser *parser, const ts_type *type, const ts_node *operand,
                           bool reinterprets) {
    if (!operand)
        return NULL;
    if (operand->is_place && operand->type->untyped && operand->type->kind == TS_INT) {
        // The user has now said what it is.
        ts_node *settled = ts_new_node(*operand);
        ts_type *integer = ts_copy(ts_scratch, operand->type, sizeof *integer);
        integer->untyped = NULL;
        settled->type = integer;
        operand = settled;
    }
    const ts_node *node = (reinterprets ? ts_reinterpret : ts_cast)(type, operand);
    if (!node && ts_is_untyped_bytes(operand->type))
        return refuse_untyped(parser, operand);
    return node
               ?: refuse(parser, ts_errorf("%s cannot be cast to %s. Cast its address instead.",
                                           type_text(operand), ts_excerpt(ts_bare_name(type))));
}

static const ts_node *value_named(ts_parser *parser, const char *name) {
    const ts_node *node;
    ts_error error = parser->scope->value(parser->scope, name, &node);
    return error ? refuse(parser, error) : node;
}

// The debugger runs its own functions, such as $_streq, so it must not be given work to do.
static const ts_node *parse_debugger_call(ts_parser *parser, const char *start) {
    ts_advance(parser);
    while (parser->token.kind && !ts_token_is(parser->token, ")")) {
        ts_token token = ts_advance(parser);
        if (token.kind == TS_SYMBOL && !ts_token_is(token, ","))
            return refuse(parser,
                          ts_errorf("A function of the debugger takes only names and constants "
                                    "here. Put the argument in a convenience variable first."));
    }
    ts_token last = ts_advance(parser);
    return value_named(parser, ts_trim(start, last.start + last.length - start));
}

static const ts_node *parse_call(ts_parser *parser, const char *name) {
    const ts_node *arguments[TS_MAX_OPERANDS + 1], *call;
    size_t count = 0;
    if (!ts_call_function(name, NULL, 0, &call))
        return refuse(parser, ts_errorf("%s cannot be called. An expression can call only maths "
                                        "functions, such as isnan, abs, min and sqrtf.",
                                        ts_excerpt(name)));
    ts_text types = {0};
    do {
        ts_advance(parser);
        if (!(arguments[count] = parse_choice(parser)))
            return NULL;
        ts_addf(&types, "%s%s", count ? ", " : "", type_text(arguments[count]));
    } while (++count <= TS_MAX_OPERANDS && ts_token_is(parser->token, ","));
    ts_call_function(name, arguments, count, &call);
    if (!call)
        return refuse(
            parser, ts_errorf("There is no %s(%s). Check its arguments.", name, ts_string(&types)));
    return closed_by(parser, ")", call);
}

static const ts_node *parse_builtin(ts_parser *parser, const char *name) {
    for (ts_builtin builtin = 0; builtin < TS_COUNT(BUILTINS); builtin++) {
        ts_parser ahead = *parser;
        if (!ts_equal(name, BUILTINS[builtin]) || !ts_accept(&ahead, ".") ||
            ahead.token.length != 1 || !strchr("xyz", *ahead.token.start) ||
            ts_names_local(parser, name))
            continue;
        ahead.error = parser->error;
        *parser = ahead;
        return ts_builtin_node(builtin, *ts_advance(parser).start - 'x');
    }
    return NULL;
}

static const ts_node *parse_parenthesised(ts_parser *parser) {
    if (!ts_accept(parser, "("))
        return syntax_error(parser);
    const ts_node *node = parse_choice(parser);
    while (node && ts_accept(parser, ","))
        node = parse_choice(parser);
    return closed_by(parser, ")", node);
}

static const ts_node *parse_named_cast(ts_parser *parser) {
    bool reinterprets = ts_token_is(ts_advance(parser), "reinterpret_cast");
    const ts_type *type = ts_accept(parser, "<") ? ts_take_type(parser) : NULL;
    if (!type || !ts_accept(parser, ">"))
        return syntax_error(parser);
    return cast(parser, type, parse_parenthesised(parser), reinterprets);
}

static const ts_node *parse_name(ts_parser *parser) {
    ts_parser start = *parser;
    const char *name = ts_take_name(parser, false);
    const ts_node *node;
    if (!name)
        return syntax_error(parser);
    bool is_call = ts_token_is(parser->token, "(");
    if (is_call && *name == '$')
        return parse_debugger_call(parser, start.token.start);
    if (is_call) {
        const ts_type *type = ts_call_function(name, NULL, 0, &node) ? NULL : ts_take_type(&start);
        parser->error = start.error;
        return type ? cast(parser, type, parse_parenthesised(parser), false)
                    : parse_call(parser, name);
    }
    if ((node = ts_named_constant(name)) && !ts_names_local(parser, name))
        return node;
    return parse_builtin(parser, name) ?: value_named(parser, name);
}

static const ts_node *parse_primary(ts_parser *parser) {
    ts_token token = parser->token;
    const char *text = ts_token_text(token);
    if (ts_equal(text, "("))
        return parse_parenthesised(parser);
    if (ts_equal(text, "static_cast") || ts_equal(text, "const_cast") ||
        ts_equal(text, "reinterpret_cast"))
        return parse_named_cast(parser);
    if (token.kind == TS_NAME || ts_equal(text, "::") ||
        (token.kind == TS_QUOTED && ts_starts_with(ts_skip_space(parser->cursor), "::")))
        return parse_name(parser);
    const ts_node *literal =
        token.kind == TS_NUMBER ? ts_number_literal(text) : ts_character_literal(text);
    if (!literal && token.kind != TS_QUOTED)
        return syntax_error(parser);
    ts_advance(parser);
    // The debugger takes a name in single quotes.
    bool is_name = *text == '\'' && token.length > 2 && text[token.length - 1] == '\'';
    return literal ?: value_named(parser, is_name ? ts_trim(text + 1, token.length - 2) : text);
}

static const ts_node *parse_member(ts_parser *parser, const ts_node *object) {
    if (parser->token.kind != TS_NAME)
        return syntax_error(parser);
    const char *name = ts_token_text(ts_advance(parser));
    if (ts_token_is(parser->token, "("))
        return refuse(parser, ts_errorf("%s() would run the program. Name a data member instead.",
                                        ts_excerpt(name)));
    const ts_node *member = ts_member(object, name);
    if (member)
        return member;
    if (ts_is_untyped_bytes(object->type))
        return refuse_untyped(parser, object);
    // A static member has no place in the object.
    const ts_type *type = (ts_dereference(object) ?: object)->type;
    if (type->kind == TS_STRUCT) {
        const char *qualified = ts_format("%s::%s", ts_bare_name(type), name);
        ts_error error = parser->scope->value(parser->scope, qualified, &member);
        if (!error)
            return member;
        if (error->kind == TS_ERROR_INTERRUPTED)
            return refuse(parser, error);
    }
    return refuse(parser, ts_errorf("There is no member named %s.", ts_excerpt(name)));
}

static const ts_node *parse_postfix(ts_parser *parser) {
    const ts_node *node = parse_primary(parser);
    while (node) {
        if (ts_accept(parser, "[")) {
            const ts_node *index = closed_by(parser, "]", parse_choice(parser));
            node = index ? ts_subscript(node, index) ?: does_not_apply(parser, "[]", node, index)
                         : NULL;
        } else if (ts_accept(parser, ".") || ts_accept(parser, "->")) {
            node = parse_member(parser, node);
        } else {
            break;
        }
    }
    return node;
}

// Takes a type between those brackets, or nothing.
static const ts_type *take_type_in(ts_parser *parser, const char *opening, const char *closing) {
    ts_parser ahead = *parser;
    const ts_type *type = ts_accept(&ahead, opening) ? ts_take_type(&ahead) : NULL;
    parser->error = ahead.error;
    if (!type || !ts_accept(&ahead, closing))
        return NULL;
    *parser = ahead;
    return type;
}

static const ts_node *parse_sizeof(ts_parser *parser) {
    const ts_type *type = take_type_in(parser, "(", ")");
    const ts_node *operand = type ? NULL : parse_unary(parser);
    if (!type && !operand)
        return NULL;
    if (!type)
        type = operand->type;
    else if (type->kind == TS_REFERENCE)
        type = type->element;
    return type && type->size ? ts_constant(&ts_unsigned_long, type->size)
                              : refuse(parser, ts_errorf("The debugger does not know that size."));
}

static const ts_node *parse_sign(ts_parser *parser, char sign) {
    const ts_node *operand = parse_unary(parser), *node = ts_unary(sign, operand);
    if (node || !operand)
        return node;
    return sign == '&'
               ? refuse(parser, ts_errorf("It has no address, because it is not in memory."))
               : does_not_apply(parser, (char[]){sign, '\0'}, operand, NULL);
}

static const ts_node *parse_unary(ts_parser *parser) {
    if (parser->token.kind == TS_SYMBOL && parser->token.length == 1 &&
        strchr("+-~!*&", *parser->token.start))
        return parse_sign(parser, *ts_advance(parser).start);
    if (ts_accept(parser, "not"))
        return parse_sign(parser, '!');
    if (ts_accept(parser, "sizeof"))
        return parse_sizeof(parser);
    const ts_type *type = take_type_in(parser, "(", ")");
    if (type)
        return cast(parser, type, parse_unary(parser), false);
    if ((type = take_type_in(parser, "{", "}"))) // The debugger's `{float}address`.
        return ts_dereference(
            cast(parser, ts_pointer_type(type, TS_UNQUALIFIED), parse_unary(parser), true));
    return parser->error ? NULL : parse_postfix(parser);
}

static const ts_node *parse_binary(ts_parser *parser, int weakest) {
    const ts_node *node = parse_unary(parser), *right;
    for (size_t index = 0; node && index < TS_COUNT(OPERATORS);) {
        if (REPEAT_PRECEDENCE >= weakest && ts_accept(parser, "@")) {
            node = ts_repeat(node, parse_binary(parser, REPEAT_PRECEDENCE + 1))
                       ?: refuse(parser,
                                 ts_errorf("@ needs something in memory before it, and a positive "
                                           "constant after it."));
        } else if (OPERATORS[index].precedence >= weakest &&
                   ts_accept(parser, OPERATORS[index].symbol)) {
            if (!(right = parse_binary(parser, OPERATORS[index].precedence + 1)))
                return NULL;
            node = ts_binary(OPERATORS[index].operation, node, right)
                       ?: does_not_apply(parser, OPERATORS[index].symbol, node, right);
            index = 0;
        } else {
            index++;
        }
    }
    return node;
}

static const ts_node *parse_choice(ts_parser *parser) {
    const ts_node *condition = parse_binary(parser, 1);
    if (!condition || !ts_accept(parser, "?"))
        return condition;
    const ts_node *yes = closed_by(parser, ":", parse_choice(parser));
    const ts_node *no = yes ? parse_choice(parser) : NULL;
    if (!no)
        return NULL;
    if (!ts_scalar(condition))
        return does_not_apply(parser, "?", condition, NULL);
    return ts_choice(condition, yes, no)
               ?: refuse(parser, ts_errorf("?: cannot choose between %s and %s, which differ in "
                                           "type or in memory space. Choose between their values.",
                                           type_text(yes), type_text(no)));
}

ts_error ts_parse_expression(const char *text, ts_scope *scope, const ts_node **root) {
    ts_parser parser = {.cursor = text, .scope = scope};
    ts_advance(&parser);
    *root = parse_choice(&parser);
    TS_TRY(ts_take_pointee_failure());
    if (!*root || parser.token.kind != TS_END)
        syntax_error(&parser);
    else if (!parser.error && (*root)->type->size > TS_MAX_VALUE_SIZE && !(*root)->type->untyped)
        return ts_errorf("A cell holds at most %d bytes. Name a part, or use `tile array`.",
                         TS_MAX_VALUE_SIZE);
    return parser.error;
}

#include "expr/parser.h"

#include "expr/lexer.h"
#include "model/floats.h"
#include "model/value.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *cursor;
    ts_token token;
    ts_site *site;
    ts_viewpoint viewpoint;
    bool host_misreads;
} parser;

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
    {"+", 9, TS_ADD},         {">>", 8, TS_SHIFT_RIGHT},
    {"-", 9, TS_SUBTRACT},    {"*", 10, TS_MULTIPLY},
    {"/", 10, TS_DIVIDE},     {"%", 10, TS_REMAINDER},
};

static const char *const BUILTINS[] = {[TS_THREAD_INDEX] = "threadIdx",
                                       [TS_TILE_INDEX] = "blockIdx",
                                       [TS_TILE_EXTENT] = "blockDim",
                                       [TS_GRID_EXTENT] = "gridDim"};

static const ts_node *parse_expression(parser *state);

static ts_token advance(parser *state) {
    ts_token taken = state->token;
    state->token = ts_next_token(&state->cursor);
    return taken;
}

static bool accept(parser *state, const char *symbol) {
    bool found = ts_token_is(state->token, symbol);
    if (found)
        advance(state);
    return found;
}

static const ts_node *real_literal(const char *text) {
    char *suffix;
    double value = strtod(text, &suffix);
    if (!*suffix)
        return ts_constant(&ts_double, ts_float_encode(TS_F64, value));
    if (strcasecmp(suffix, "f") != 0)
        return NULL;
    return ts_constant(&ts_float, ts_float_encode(TS_F32, strtof(text, NULL)));
}

static const ts_node *number_literal(const char *text) {
    bool is_decimal = *text != '0';
    if (strpbrk(text, strpbrk(text, "xX") ? "." : ".eE"))
        return real_literal(text);
    char *suffix;
    errno = 0;
    uint64_t value = strtoull(text, &suffix, 0);
    if (errno || suffix[strspn(suffix, "uUlL")])
        return NULL;
    bool is_unsigned = strpbrk(suffix, "uU"), is_long = strpbrk(suffix, "lL");
    if (!is_long && value <= (is_unsigned || !is_decimal ? UINT32_MAX : INT32_MAX))
        return ts_constant(is_unsigned || value > INT32_MAX ? &ts_unsigned : &ts_int, value);
    return ts_constant(is_unsigned || value > INT64_MAX ? &ts_unsigned_long : &ts_long, value);
}

typedef struct {
    const ts_node *node;
    ts_location location;
} resolution;

static void resolve(const parser *state, const char *name, resolution *into) {
    const ts_site *site = state->site;
    const ts_frame *frame = &site->frames.items[state->viewpoint.level];
    ts_variable variable;
    ts_value value;
    if (*name == '$') {
        if (!frame->depth && ts_target->locate_register(name, &into->location) &&
            !ts_host->evaluate(state->viewpoint, name, &value))
            into->node = ts_variable_node(value.type, &into->location);
        return;
    }
    if (ts_host->variable(state->viewpoint, name, true, &variable))
        return;
    if (variable.is_constant) {
        if (!ts_host->evaluate(state->viewpoint, name, &value) && ts_is_arithmetic(value.type))
            into->node = ts_constant(value.type, value.bits);
    } else if (frame->depth <= site->depth &&
               frame->pc - site->pcs[frame->depth] <= ts_target->pc_slack &&
               ts_target->locate(&variable, site->tile, site->thread, frame->depth,
                                 &into->location)) {
        into->node = ts_variable_node(variable.type, &into->location);
    }
}

static const ts_node *variable_named(parser *state, const char *name) {
    const char *key = ts_format("%u %s", state->viewpoint.level, name);
    resolution **known =
        (resolution **)ts_map_at(ts_scratch, &state->site->variables, key, strlen(key));
    if (!*known)
        resolve(state, name, *known = TS_NEW(ts_scratch, resolution, 1));
    state->host_misreads |= (*known)->location.host_misreads;
    return (*known)->node;
}

static const ts_node *parse_name(parser *state, const char *name) {
    if (ts_equal(name, "true") || ts_equal(name, "false"))
        return ts_constant(&ts_bool, *name == 't');
    for (ts_builtin builtin = 0; builtin < TS_COUNT(BUILTINS); builtin++) {
        if (!ts_equal(name, BUILTINS[builtin]) || ts_host->is_local(state->viewpoint, name))
            continue;
        ts_token axis = accept(state, ".") ? advance(state) : (ts_token){0};
        bool known = axis.length == 1 && strchr("xyz", *axis.start);
        return known ? ts_builtin_node(builtin, *axis.start - 'x') : NULL;
    }
    return variable_named(state, name);
}

static const ts_node *parse_primary(parser *state) {
    ts_token token = advance(state);
    if (token.kind == TS_NUMBER)
        return number_literal(ts_token_text(token));
    if (token.kind == TS_NAME)
        return parse_name(state, ts_token_text(token));
    if (token.kind == TS_QUOTED && *token.start == '\'' && token.length == 3 &&
        (unsigned char)token.start[1] < 0x80)
        return ts_constant(&ts_char, token.start[1]);
    if (!ts_token_is(token, "("))
        return NULL;
    const ts_node *inner = parse_expression(state);
    return accept(state, ")") ? inner : NULL;
}

static const ts_node *parse_postfix(parser *state) {
    const ts_node *node = parse_primary(state);
    while (node) {
        if (accept(state, "[")) {
            const ts_node *index = parse_expression(state);
            node = accept(state, "]") ? ts_subscript(node, index) : NULL;
        } else if (accept(state, ".") || accept(state, "->")) {
            node = ts_member(node, ts_token_text(advance(state)));
        } else {
            break;
        }
    }
    return node;
}

// Takes "(words)" if the debugger knows the words as a type.
static const ts_type *take_cast(parser *state) {
    parser ahead = *state;
    if (!accept(&ahead, "(") || ahead.token.kind != TS_NAME ||
        ts_host->is_local(state->viewpoint, ts_token_text(ahead.token)))
        return NULL;
    while (ahead.token.kind == TS_NAME)
        advance(&ahead);
    int length = (int)(ahead.cursor - state->token.start);
    ts_value zero;
    if (!accept(&ahead, ")") ||
        ts_host->evaluate(state->viewpoint, ts_format("%.*s0", length, state->token.start), &zero))
        return NULL;
    *state = ahead;
    return zero.type;
}

static const ts_node *parse_unary(parser *state) {
    if (state->token.kind == TS_SYMBOL && state->token.length == 1 &&
        strchr("+-~!*&", *state->token.start)) {
        char sign = *advance(state).start;
        return ts_unary(sign, parse_unary(state));
    }
    const ts_type *type = take_cast(state);
    return type ? ts_cast(type, parse_unary(state)) : parse_postfix(state);
}

static const ts_node *parse_binary(parser *state, int weakest) {
    const ts_node *node = parse_unary(state);
    for (size_t index = 0; node && index < TS_COUNT(OPERATORS);) {
        if (OPERATORS[index].precedence < weakest || !accept(state, OPERATORS[index].symbol)) {
            index++;
            continue;
        }
        node = ts_binary(OPERATORS[index].operation, node,
                         parse_binary(state, OPERATORS[index].precedence + 1));
        index = 0;
    }
    return node;
}

static const ts_node *parse_expression(parser *state) {
    const ts_node *condition = parse_binary(state, 1);
    if (!condition || !accept(state, "?"))
        return condition;
    const ts_node *yes = parse_expression(state);
    return yes && accept(state, ":") ? ts_choice(condition, yes, parse_expression(state)) : NULL;
}

ts_program ts_compile(const char *text, ts_site *site, uint32_t level) {
    if (!ts_target->locate)
        return (ts_program){0};
    parser state = {.cursor = text,
                    .site = site,
                    .viewpoint = {ts_thread_slot(site->tile, site->thread), level}};
    advance(&state);
    const ts_node *root = parse_expression(&state);
    if (!root || state.token.kind != TS_END || root->type->size > TS_MAX_VALUE_SIZE)
        return (ts_program){0};
    return (ts_program){root, state.host_misreads};
}

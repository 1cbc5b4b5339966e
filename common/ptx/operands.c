#include "ptx/operands.h"

#include <locale.h>
#include <stdlib.h>

typedef struct {
    ptx_lexer *lexer;
    ts_arena *arena;
    uint32_t depth;
} parser;

// A constant, or a name plus one.
typedef struct {
    enum { SIGNED, UNSIGNED, SINGLE, DOUBLE } type;
    union {
        uint64_t bits;
        double real;
    };
    const char *name, *name_end;
} value;

static bool is_integer(value of) {
    return of.type <= UNSIGNED;
}

static bool read_digits(const char *at, const char *end, unsigned base, uint64_t *number) {
    bool has_digits = at < end;
    for (*number = 0; at < end; at++) {
        unsigned digit = *at <= '9' ? *at - '0' : (*at | ' ') - 'a' + 10;
        if (digit >= base || __builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit, number))
            return false;
    }
    return has_digits;
}

// The debugger's locale may have a decimal comma.
static bool read_decimal(const char *at, const char *end, double *number) {
    char *text = ts_substring(ts_scratch, at, end - at), *rest;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    *number = strtod_l(text, &rest, plain);
    freelocale(plain);
    return !*rest;
}

static bool read_number(const char *at, const char *end, value *number) {
    int prefix = end - at > 1 && *at == '0' ? at[1] | ' ' : 0;
    if (prefix == 'f' || prefix == 'd') {
        number->type = prefix == 'f' ? SINGLE : DOUBLE;
        return end - at == (prefix == 'f' ? 10 : 18) && read_digits(at + 2, end, 16, &number->bits);
    }
    bool has_suffix = end[-1] == 'U', has_prefix = prefix == 'x' || prefix == 'b';
    unsigned base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : *at == '0' ? 8 : 10;
    if (read_digits(has_prefix ? at + 2 : at, end - has_suffix, base, &number->bits)) {
        number->type = has_suffix || number->bits > INT64_MAX ? UNSIGNED : SIGNED;
        return true;
    }
    number->type = DOUBLE;
    bool is_real =
        memchr(at, '.', end - at) || memchr(at, 'e', end - at) || memchr(at, 'E', end - at);
    return !has_prefix && is_real && read_decimal(at, end, &number->real);
}

static value take_literal(ptx_lexer *lexer) {
    value number = {0};
    if (lexer->kind != PTX_NUMBER || !read_number(lexer->begin, lexer->end, &number))
        ptx_fail_expecting(lexer, "a number of at most 64 bits");
    ptx_advance(lexer);
    return number;
}

uint64_t ptx_take_number(ptx_lexer *lexer, uint64_t most) {
    value number = take_literal(lexer);
    if (!is_integer(number) || number.bits > most)
        ptx_fail(lexer, "a number is not whole, or is too large");
    return number.bits;
}

// With any component, such as the `.x` of `%tid.x`.
static value take_name(ptx_lexer *lexer) {
    value named = {.name = lexer->begin};
    do
        ptx_advance(lexer);
    while (lexer->kind == PTX_DOTTED && lexer->begin == lexer->previous_end);
    named.name_end = lexer->previous_end;
    return named;
}

static value take_expression(parser *state);
static value take_unary(parser *state);

static value apply_unary(ptx_lexer *lexer, int code, value to) {
    if (to.name || (!is_integer(to) && code != '-' && code != '+'))
        ptx_fail(lexer, "an operator does not suit its operand");
    else if (code == '-' && !is_integer(to))
        to.bits ^= to.type == SINGLE ? 1ULL << 31 : 1ULL << 63;
    else if (code == '-')
        to.bits = -to.bits;
    else if (code == '!')
        to = (value){SIGNED, {!to.bits}};
    else if (code == '~')
        to = (value){UNSIGNED, {~to.bits}};
    else if (code != '+')
        to.type = code == 'u' ? UNSIGNED : SIGNED;
    return to;
}

static value take_parenthesised(parser *state) {
    ptx_lexer *lexer = state->lexer;
    bool is_unsigned = ptx_accept_word(lexer, ".u64");
    if (is_unsigned || ptx_accept_word(lexer, ".s64")) {
        ptx_expect(lexer, ')');
        return apply_unary(lexer, is_unsigned ? 'u' : 's', take_unary(state));
    }
    value inner = take_expression(state);
    ptx_expect(lexer, ')');
    return inner;
}

static value take_unary(parser *state) {
    ptx_lexer *lexer = state->lexer;
    if (lexer->kind == PTX_DOTTED)
        ptx_read_as_number(lexer);
    if (lexer->kind == PTX_NUMBER)
        return take_literal(lexer);
    if (ptx_accept_word(lexer, "WARP_SZ"))
        return (value){SIGNED, {32}};
    if (lexer->kind == PTX_NAME)
        return take_name(lexer);
    int kind = lexer->kind;
    if (kind >= PTX_END || !strchr("(+-!~", kind))
        ptx_fail_expecting(lexer, "an operand");
    if (lexer->error || !ptx_nest(lexer, &state->depth))
        return (value){0};
    ptx_advance(lexer);
    value result =
        kind == '(' ? take_parenthesised(state) : apply_unary(lexer, kind, take_unary(state));
    state->depth--;
    return result;
}

typedef struct {
    char text[3];
    char code; // The first character, or a letter for an operator of two.
    int precedence;
} binary_operator;

static const binary_operator *operator_here(const ptx_lexer *lexer) {
    static const binary_operator operators[] = {
        {"+", '+', 9},  {"-", '-', 9},  {"*", '*', 10}, {"/", '/', 10}, {"%", '%', 10},
        {"<<", 'L', 8}, {">>", 'R', 8}, {"<=", 'l', 7}, {">=", 'g', 7}, {"<", '<', 7},
        {">", '>', 7},  {"==", 'e', 6}, {"!=", 'n', 6}, {"&&", 'a', 2}, {"||", 'o', 1},
        {"&", '&', 5},  {"^", '^', 4},  {"|", '|', 3}};
    if (lexer->kind == ',' || lexer->kind == ';')
        return NULL;
    for (const binary_operator *each = operators; each < operators + TS_COUNT(operators); each++)
        if (lexer->kind == each->text[0] &&
            (!each->text[1] || each->text[1] == ptx_next_character(lexer)))
            return each;
    return NULL;
}

static bool compare(char code, int order, value *result) {
    const char *holds_for = order < 0 ? "<ln" : order > 0 ? ">gn" : "lge";
    *result = (value){SIGNED, {strchr(holds_for, code) != NULL}};
    return strchr("<>lgen", code);
}

static bool apply_to_doubles(char code, double left, double right, value *result) {
    if (!strchr("+-*/", code))
        return compare(code, TS_ORDER(left, right), result);
    result->real = code == '+'   ? left + right
                   : code == '-' ? left - right
                   : code == '*' ? left * right
                                 : left / right;
    return true;
}

static bool apply_to_integers(char code, value left, value right, value *result) {
    bool is_signed = left.type == SIGNED && right.type == SIGNED;
    uint64_t a = left.bits, b = right.bits, *bits = &result->bits;
    result->type = is_signed ? SIGNED : UNSIGNED;
    switch (code) {
    case '+':
    case '-':
        *bits = code == '+' ? a + b : a - b;
        return true;
    case '*':
        *bits = a * b;
        return true;
    case '/':
        if (b)
            *bits = !is_signed ? a / b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
        return b;
    case '%': // Unlike C's, it takes its operands for unsigned.
        *result = (value){SIGNED, {b ? a % b : 0}};
        return b;
    case 'L':
        *result = (value){left.type, {a << b % 64}};
        return true;
    case 'R':
        *result = (value){left.type,
                          {left.type == SIGNED ? (uint64_t)((int64_t)a >> b % 64) : a >> b % 64}};
        return true;
    case '&':
    case '^':
    case '|':
        *bits = code == '&' ? a & b : code == '^' ? a ^ b : a | b;
        return true;
    case 'a':
    case 'o':
        *result = (value){SIGNED, {code == 'a' ? a && b : a || b}};
        return true;
    default:
        return compare(code, is_signed ? TS_ORDER((int64_t)a, (int64_t)b) : TS_ORDER(a, b), result);
    }
}

static bool apply_binary(char code, value left, value right, value *result) {
    *result = right.name ? right : left;
    if (right.name && (left.name || code != '+'))
        return false;
    if (is_integer(left) && is_integer(right))
        return apply_to_integers(code, left, right, result);
    return left.type == DOUBLE && right.type == DOUBLE &&
           apply_to_doubles(code, left.real, right.real, result);
}

static value take_binary(parser *state, int least_precedence) {
    ptx_lexer *lexer = state->lexer;
    value left = take_unary(state);
    for (const binary_operator *next;
         (next = operator_here(lexer)) && next->precedence >= least_precedence;) {
        // After a name, `|` makes a pair.
        if (left.name && next->code != '+' && next->code != '-')
            break;
        for (const char *character = next->text; *character; character++)
            ptx_advance(lexer);
        if (!apply_binary(next->code, left, take_binary(state, next->precedence + 1), &left))
            ptx_fail(lexer, "an expression has no constant value");
    }
    return left;
}

static value take_expression(parser *state) {
    value condition = take_binary(state, 0);
    if (condition.name || !ptx_accept(state->lexer, '?') || !ptx_nest(state->lexer, &state->depth))
        return condition;
    value when_true = take_expression(state);
    ptx_expect(state->lexer, ':');
    value when_false = take_expression(state);
    state->depth--;
    return condition.bits ? when_true : when_false;
}

uint64_t ptx_take_constant(ptx_lexer *lexer) {
    value constant = take_expression(&(parser){lexer});
    if (constant.name || !is_integer(constant))
        ptx_fail(lexer, "a size is not a whole number");
    return constant.bits;
}

static void take_scalar(parser *state, ts_ptx_operand *operand) {
    ptx_lexer *lexer = state->lexer;
    if (lexer->kind == '!' || lexer->kind == '-') {
        ptx_lexer ahead = *lexer;
        ptx_advance(&ahead);
        if ((operand->is_negated = ahead.kind == PTX_NAME && !ptx_is(&ahead, "WARP_SZ")))
            *lexer = ahead;
    }
    value found = take_expression(state);
    operand->kind = found.name ? TS_PTX_NAME : is_integer(found) ? TS_PTX_INTEGER : TS_PTX_FLOAT;
    operand->number = (int64_t)found.bits;
    if (found.name)
        operand->name = ts_substring(state->arena, found.name, found.name_end - found.name);
}

void ptx_take_scalar(ptx_lexer *lexer, ts_arena *arena, ts_ptx_operand *operand) {
    take_scalar(&(parser){lexer, arena}, operand);
}

static ts_ptx_operand take_operand(parser *state, bool is_in_call);

static void take_items(parser *state, ts_ptx_operand *operand, char closing) {
    if (!ptx_nest(state->lexer, &state->depth))
        return;
    if (state->lexer->kind != closing || operand->kind != TS_PTX_LIST)
        do
            *TS_PUSH(state->arena, operand->items) = take_operand(state, false);
        while (ptx_accept(state->lexer, ','));
    ptx_expect(state->lexer, closing);
    state->depth--;
}

static void take_address(parser *state, ts_ptx_operand *operand) {
    take_scalar(state, operand);
    operand->kind = TS_PTX_ADDRESS;
    if (ptx_accept(state->lexer, ','))
        take_items(state, operand, ']');
    else
        ptx_expect(state->lexer, ']');
    ptx_accept_word(state->lexer, ".unified");
}

static void keep_text(parser *state, ts_ptx_operand *operand, const char *begin) {
    size_t length = state->lexer->error ? 0 : state->lexer->previous_end - begin;
    bool is_only_name = operand->name && strlen(operand->name) == length;
    operand->text = is_only_name ? operand->name : ts_substring(state->arena, begin, length);
}

static ts_ptx_operand take_single(parser *state, bool is_in_call) {
    ptx_lexer *lexer = state->lexer;
    const char *begin = lexer->begin;
    ts_ptx_operand operand = {0};
    if (ptx_accept(lexer, '[')) {
        take_address(state, &operand);
    } else if (ptx_accept(lexer, '{')) {
        operand.kind = TS_PTX_VECTOR;
        take_items(state, &operand, '}');
    } else if (is_in_call && ptx_accept(lexer, '(')) {
        operand.kind = TS_PTX_LIST;
        take_items(state, &operand, ')');
    } else {
        take_scalar(state, &operand);
        if (operand.name && ptx_accept(lexer, '[')) {
            operand.kind = TS_PTX_ELEMENT;
            take_items(state, &operand, ']');
        }
    }
    keep_text(state, &operand, begin);
    return operand;
}

static ts_ptx_operand take_operand(parser *state, bool is_in_call) {
    const char *begin = state->lexer->begin;
    ts_ptx_operand first = take_single(state, is_in_call), pair = {TS_PTX_PAIR};
    if (!ptx_accept(state->lexer, '|'))
        return first;
    *TS_PUSH(state->arena, pair.items) = first;
    *TS_PUSH(state->arena, pair.items) = take_single(state, false);
    keep_text(state, &pair, begin);
    return pair;
}

void ptx_take_operands(ptx_lexer *lexer, ts_arena *arena, bool is_call,
                       ts_ptx_statement *statement) {
    parser state = {lexer, arena};
    // Nearly every instruction has no more than this, and gets one allocation of the right size.
    ts_ptx_operand first[4];
    size_t count = 0;
    do
        first[count++] = take_operand(&state, is_call);
    while (count < TS_COUNT(first) && ptx_accept(lexer, ','));
    statement->operands.items = ts_copy(arena, first, count * sizeof *first);
    statement->operands.count = count;
    while (ptx_accept(lexer, ','))
        *TS_PUSH(arena, statement->operands) = take_operand(&state, is_call);
}

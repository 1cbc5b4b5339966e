#include "expr/access_path.h"

#include "expr/parsing.h"

#include <string.h>

static bool is_decimal(ts_token token) {
    return token.length && strspn(token.start, "0123456789") == token.length &&
           (token.length == 1 || *token.start != '0');
}

static bool take_step(ts_parser *parser, ts_text *steps) {
    ts_token sign = ts_advance(parser), operand = ts_advance(parser);
    ts_add_bytes(steps, sign.start, sign.length);
    ts_add_bytes(steps, operand.start, operand.length);
    if (ts_token_is(sign, ".") || ts_token_is(sign, "->"))
        return operand.kind == TS_NAME;
    ts_add(steps, "]");
    return ts_token_is(sign, "[") && is_decimal(operand) && ts_accept(parser, "]");
}

bool ts_parse_access_path(const char *text, ts_access_path *path) {
    ts_parser parser = {.cursor = text};
    ts_advance(&parser);
    path->takes_address = ts_accept(&parser, "&");
    if (parser.token.kind != TS_NAME)
        return false;
    path->root = ts_token_text(ts_advance(&parser));
    ts_text steps = {0};
    while (parser.token.kind)
        if (!take_step(&parser, &steps))
            return false;
    path->steps = ts_string(&steps);
    return *path->root != '$' || (!path->takes_address && !steps.length);
}

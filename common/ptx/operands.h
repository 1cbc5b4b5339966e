// Parses the operands of PTX instructions, and works out their constant expressions.
#pragma once

#include "ptx/lexer.h"
#include "ptx/parser.h"

// One or more, between commas. In a call, parentheses hold a list and not an expression.
void ptx_take_operands(ptx_lexer *lexer, ts_arena *arena, bool is_call,
                       ts_ptx_statement *statement);
// A name, a number or their sum. Its `text` is left as it is.
void ptx_take_scalar(ptx_lexer *lexer, ts_arena *arena, ts_ptx_operand *operand);
// A plain number, as in a directive.
uint64_t ptx_take_number(ptx_lexer *lexer, uint64_t most);
// An integer expression, as in the size of an array.
uint64_t ptx_take_constant(ptx_lexer *lexer);

// The types and conversions that C++ gives to operators.
#pragma once

#include "expr/tree.h"

// The type that an arithmetic operand has in a calculation, and that of two together.
const ts_type *ts_promoted_type(const ts_node *operand);
const ts_type *ts_common_type(const ts_node *left, const ts_node *right);

// `sign` is one of + - ~ ! * &.
const ts_node *ts_unary(char sign, const ts_node *operand);
const ts_node *ts_binary(ts_operation operation, const ts_node *left, const ts_node *right);
const ts_node *ts_choice(const ts_node *condition, const ts_node *yes, const ts_node *no);
const ts_node *ts_subscript(const ts_node *base, const ts_node *index);
const ts_node *ts_cast(const ts_type *type, const ts_node *operand);
// As ts_cast, but a pointer keeps its address between a class and its base.
const ts_node *ts_reinterpret(const ts_type *type, const ts_node *operand);

// What arithmetic.h computes, as PTX.
#pragma once

#include "expr/ptx_code.h"
#include "expr/tree.h"

// A float as PTX computes with it: a double stays one, and any other format becomes a float.
typedef struct {
    const char *number, *type;
    ts_ptx_width width;
} ts_ptx_real;

ts_ptx_real ts_ptx_decode(ts_ptx_code *code, const ts_type *type, const char *bits);
// Rounds the number that an instruction on decoded floats of this type gave.
const char *ts_ptx_encode(ts_ptx_code *code, const ts_type *type, const char *number);

// These two give predicates.
const char *ts_ptx_truth(ts_ptx_code *code, const ts_type *type, const char *bits);
const char *ts_ptx_compare(ts_ptx_code *code, ts_operation operation, const ts_type *type,
                           const char *left, const char *right);

const char *ts_ptx_convert(ts_ptx_code *code, const ts_type *from, const ts_type *to,
                           const char *bits);
// Of a node with two operands.
ts_ptx_value ts_ptx_calculate(ts_ptx_code *code, const ts_node *node, ts_ptx_value left,
                              ts_ptx_value right);

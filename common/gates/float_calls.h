// With -G, functions such as logf have no lines. A call of one counts as a single operation.
#pragma once

#include "gates/float_operations.h"

typedef struct {
    ts_data_flow flow;
    ts_float_operation **operations; // By statement.
    bool is_library;                 // It gets no gates.
    bool is_called;
} ts_float_function;

typedef struct {
    const ts_ptx_operand *results, *arguments; // Lists, or NULL.
    const ts_ptx_operand *callee;
} ts_call;

ts_call ts_call_of(const ts_ptx_statement *instruction);
// `operations` must already hold those of its instructions.
bool ts_is_float_library(const ts_float_function *function);
// The call at `statement` as an operation, which is done once its result has been fetched. NULL
// when it passes no number.
ts_float_operation *ts_library_call(const ts_data_flow *flow, size_t statement,
                                    const ts_float_function *callee);

// The functions of CUDA's maths library that expressions can call. None runs in the program.
#pragma once

#include "expr/tree.h"

// Gives false for a name that is none of them. Else `call` is NULL if the arguments do not fit.
bool ts_call_function(const char *name, const ts_node *const *arguments, size_t count,
                      const ts_node **call);
// One thread's result of a TS_CALL.
uint64_t ts_function_result(const ts_node *call, const uint64_t *arguments);

typedef struct {
    const char *name; // Without the f of the form that takes floats.
    size_t arity;
    const ts_type *result;
    bool keeps_bits; // The result has the bits of the argument.
} ts_called;

ts_called ts_called_function(const ts_node *call);

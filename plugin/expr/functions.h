// The functions of CUDA's maths library that expressions can call. None runs in the program.
#pragma once

#include "expr/tree.h"

// Gives false for a name that is none of them. Else `call` is NULL if the arguments do not fit.
bool ts_call_function(const char *name, const ts_node *const *arguments, size_t count,
                      const ts_node **call);
// One thread's result of a TS_CALL.
uint64_t ts_function_result(const ts_node *call, const uint64_t *arguments);

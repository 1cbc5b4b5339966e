// Those of the functions in functions.h that PTX computes exactly.
#pragma once

#include "expr/ptx_code.h"
#include "expr/tree.h"

// The bits of a TS_CALL, from those of its arguments. For any other function the code fails.
const char *ts_ptx_call(ts_ptx_code *code, const ts_node *call, const char *const *arguments);

// Turns a typed tree into PTX with no branches, which gives what machine.c would.
#pragma once

#include "expr/ptx_code.h"
#include "expr/tree.h"
#include "gates/site.h"

typedef struct {
    ts_ptx_code code;
    const ts_gate_place *place;
    // The code runs some time before the place that the user means, so memory may yet change.
    bool is_early;
} ts_ptx_writer;

// Of a scalar whose variables come from gate_scope.h.
ts_ptx_value ts_ptx_evaluate(ts_ptx_writer *writer, const ts_node *node);

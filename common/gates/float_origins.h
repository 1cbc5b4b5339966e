// Where the NaNs and infinities in each register of a module can have come from.
#pragma once

#include "gates/float_calls.h"

// TS_NANS and TS_INFINITIES stand for those that may have passed no gate.
enum {
    TS_FROM_CONSTANT_INFINITY = 4,
    TS_FROM_RUN_TIME = 8, // Else it is a constant.
    TS_FROM_WGMMA_FLOAT = 16,
    TS_FROM_WGMMA_HALF = 32,
};

typedef struct {
    ts_register_table table;
    ts_float_function *functions; // In the module's order.
    uint8_t *origins;             // By register.
    // By function and statement: the parameter or variable whose origins a load has, or NULL.
    const ts_register ***loaded;
} ts_float_origins;

// All is in ts_scratch.
ts_float_origins *ts_find_float_origins(const ts_ptx_module *module);

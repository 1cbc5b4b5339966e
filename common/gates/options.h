// The options with which ptxas compiled some PTX, as far as the driver's compiler can follow them.
#pragma once

#include "ptx/printer.h"

typedef struct {
    bool is_debug, has_level;
    uint32_t level, register_limit;
    // The values of CU_JIT_CACHE_MODE.
    enum { TS_DEFAULT_LOADS, TS_LOADS_SKIP_L1, TS_LOADS_USE_L1 } cache_mode;
    bool never_fuses;
    const char *refused; // The first that may change results and cannot be carried over, or NULL.
} ts_ptxas_options;

// Adds to `options`. Later words override earlier ones.
void ts_read_ptxas_options(const char *text, ts_ptxas_options *options);
uint32_t ts_optimisation_level(const ts_ptxas_options *options);
// The driver has no --fmad=false, but it fuses no operation that names its rounding.
const char *ts_print_unfused(const ts_ptx_module *module);

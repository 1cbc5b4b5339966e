// Finds where in a module a breakpoint or a trace lies.
#pragma once

#include "gates/gates.h"

typedef struct {
    const ts_gate_wish *wish;
    // Of a wish for a line. Like a debugger's breakpoint, it has moved on from one with no code.
    uint32_t line;
    TS_LIST(uint32_t) files;
} ts_located_wish;

typedef TS_LIST(ts_located_wish) ts_located_wishes;

// The plan's breakpoints and traces, in ts_scratch.
ts_located_wishes ts_locate_wishes(const ts_ptx_module *module, const ts_gate_plan *plan);
bool ts_is_wished_line(const ts_located_wish *wish, ts_ptx_location location);
// Whether it names the function, or the line on which the function opens.
bool ts_is_wished_function(const ts_located_wish *wish, const ts_ptx_function *function);

// Compiles an expression's text for one frame of one site.
#pragma once

#include "expr/sites.h"
#include "expr/tree.h"

typedef struct {
    const ts_node *root; // NULL when only the debugger can evaluate it.
    bool host_misreads;  // It uses a variable that the debugger gets wrong.
} ts_program;

ts_program ts_compile(const char *text, ts_site *site, uint32_t level);

// What decides where a function's gates can go: its branches, prologue and call sequences.
#pragma once

#include "ptx/parser.h"

typedef struct {
    // These three are by statement.
    uint32_t *branches_to; // Of a label.
    bool *is_in_call;      // Nothing may come between it and the statement before.
    bool *is_timed;        // Of a backward branch: a line gate tests the timer for it.
    size_t start;          // What lies before it does nothing, and no branch leads there.
    size_t prologue_end;   // With -G, the parameters are in their homes here. Else `start`.
    bool has_gates;
} ts_outline;

// In ts_scratch.
ts_outline ts_outline_function(const ts_ptx_module *module, const ts_ptx_function *function);
bool ts_is_instruction(const ts_ptx_statement *statement, const char *name);
// The label of a `bra`, or NULL for any other statement.
const ts_ptx_statement *ts_branch_target(const ts_ptx_function *function, size_t statement);

// Finds the loads and stores of shared and local variables that nothing else can write.
#pragma once

#include "gates/data_flow.h"

// Both are by register. Give them room for the whole table, and zero the rest.
typedef struct {
    const ts_register **target; // The variable into which it points, or NULL.
    bool *escapes;              // Of a variable: something other than a plain `st` may write it.
    const ts_register *dynamic; // It stands for all `.extern .shared` variables, which overlap.
} ts_own_memory;

void ts_follow_addresses(ts_own_memory *memory, const ts_data_flow *flow);
// The variable that an `ld` or `st` is sure to touch, or NULL.
const ts_register *ts_own_variable_at(ts_own_memory *memory, const ts_data_flow *flow,
                                      size_t statement);

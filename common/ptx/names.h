// Builds the indexes that `ts_ptx_find` and `ts_ptx_find_label` search.
#pragma once

#include "ptx/parser.h"

void ptx_index_function(ts_arena *arena, ts_ptx_function *function);
void ptx_index_module(ts_arena *arena, ts_ptx_module *module);

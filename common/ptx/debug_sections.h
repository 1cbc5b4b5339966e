// Assembles the data directives of a `.section` in PTX into bytes.
#pragma once

#include "code/cubin.h"
#include "ptx/parser.h"

// Empty when the module has no such section, or it holds anything but data and labels.
cuda_section ts_assemble_section(ts_arena *arena, const ts_ptx_module *module, const char *name);
// The label or variable that 8 of those bytes stand for. NULL for a number.
const char *ts_symbol_in_section(ts_arena *arena, const ts_ptx_module *module, uint64_t value);

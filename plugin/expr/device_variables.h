// The shared, global and constant variables of code that has no debug information for them. A gate
// and a stop must see the same names and types, so both ask here.
#pragma once

#include "expr/parameters.h"

// A place in the memory of the loaded kernel at this address. It leaves NULL for no such variable.
ts_error ts_loaded_variable(uint64_t pc, const char *name, const ts_node **node);
// Whether the kernel's module has a variable with exactly that symbol.
bool ts_has_symbol(uint64_t pc, const char *symbol);
// The names of that kernel's shared variables.
ts_error ts_shared_names(uint64_t pc, ts_strings *names);

// TS_ERROR_NOT_FOUND when the module has no variable of that name, and TS_ERROR_UNSUPPORTED when
// only a stop can tell which is meant in this function.
ts_error ts_variable_in_ptx(const ts_ptx_module *module, const ts_ptx_function *function,
                            const char *name, const ts_ptx_variable **declared,
                            const ts_type **type);

// The cubins that the program has loaded, which symbols and the CUDA target both read. They are a
// part of the session's `code`, and so is every function that is returned here.
#pragma once

#include "code/cubin.h"

typedef TS_LIST(const cuda_module *) cuda_modules;

// Opens all of them, unless that has been done since code was last loaded. Opening the target does
// this, so that cuda_function_at has nothing to ask of the debugger.
ts_error cuda_load_modules(void);
// For one that is in no file of its own. The bytes must outlast the session's `code`.
void cuda_add_module(const char *name, void *bytes, size_t size);
// The innermost function that holds this address, or NULL. It is for an open target.
const cuda_function *cuda_function_at(uint64_t pc);
// The same for a caller with no open target. It opens only the cubin that holds the address.
ts_error cuda_find_function(uint64_t pc, const cuda_function **function);
ts_error cuda_loaded_modules(cuda_modules *modules);

// A kernel's parameters as it was launched: `$arg0` and on, and by name where the code has no debug
// information of its own. A gate and a stop must see the same names and types, so both ask here.
#pragma once

#include "expr/declared_types.h"
#include "expr/tree.h"
#include "ptx/parser.h"

// It lasts for the entry.
typedef struct ts_kernel_parameters ts_kernel_parameters;

ts_kernel_parameters *ts_parameters_in_ptx(const ts_ptx_module *module,
                                           const ts_ptx_function *kernel);
// Of the loaded kernel at this address. It has no parameters if there is none.
ts_error ts_loaded_kernel(uint64_t pc, ts_kernel_parameters **kernel);
bool ts_is_loaded_kernel(const ts_kernel_parameters *kernel);
bool ts_is_optimised_kernel(const ts_kernel_parameters *kernel);
ts_error ts_source_of_kernel(ts_kernel_parameters *kernel, ts_kernel_source *source);
// The text of a source file, which is empty if that cannot be read.
ts_error ts_source_file_text(const char *file, const char **source);
// For each parameter, its name or else `$arg` and its number.
ts_error ts_parameter_names(ts_kernel_parameters *kernel, ts_strings *names);
// TS_ERROR_NOT_FOUND when there is none. `type` may be NULL.
ts_error ts_find_parameter(ts_kernel_parameters *kernel, const char *name, size_t *index,
                           const ts_type **type);
// An address in the host's function that launches the kernel, or 0.
ts_error ts_launch_stub(ts_kernel_parameters *kernel, uint64_t *pc);

// A place in the parameter memory of the loaded kernel at this address. It leaves NULL for none.
ts_error ts_loaded_parameter(uint64_t pc, const char *name, const ts_node **node);

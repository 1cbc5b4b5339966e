// Which of CUDA's library types have a pretty-printer.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// "encoded", "vector", "complex", "device_vector", "device_ptr" or "error"; NULL for other types.
const char *ts_type_family(const char *name);
// Whether this cudaError_t makes every later CUDA call of the process fail.
bool ts_is_sticky_error(int64_t code);

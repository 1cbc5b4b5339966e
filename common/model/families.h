// Which of CUDA's library types have a pretty-printer.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// "encoded", "vector", "complex", "device_vector", "device_ptr" or "error"; NULL for other types.
const char *ts_type_family(const char *name);
// "1 - 2i", from the debugger's texts of the two parts.
const char *ts_complex_text(const char *real, const char *imaginary);
// What follows the name of a cudaError_t, such as "(700, sticky)". Empty if the code has no name.
const char *ts_cuda_error_note(const char *name, int64_t code);

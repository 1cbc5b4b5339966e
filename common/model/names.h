// Function and file names, made short enough to read.
#pragma once

#include "base/text.h"
#include "model/cuda_headers.h"
#include "tilescope/host.h"

// Without the scope _INTERNAL_<hash>, in which nvcc puts static functions, and which differs from
// build to build. NULL stays NULL.
const char *ts_without_internal_scope(const char *name);
// As a backtrace names it: without parameters or that scope. NULL stays NULL.
const char *ts_function_name(const char *signature);
// Without parameters, and with template arguments cut down until it fits about `width` columns.
const char *ts_short_function(const char *function, size_t width);
// Whether the user's `name` means this function, with or without scope and template arguments.
bool ts_names_function(const char *name, const char *function);
// "file.cu:16", or the address when the line is unknown.
const char *ts_line_text(const ts_frame *frame);
// "work at file.cu:16".
const char *ts_place_text(const ts_frame *frame);
// Without line information, only one address is the same line.
bool ts_same_line(const ts_frame *a, const ts_frame *b);
// How much a line tells the user, from least to most.
typedef enum { TS_NO_LINE, TS_PRIMITIVE_LINE, TS_LIBRARY_LINE, TS_USERS_LINE } ts_nearness;
// Primitives are CUDA's headers, Triton's language, and the lower layers of CUTLASS.
ts_nearness ts_nearness_to_user(const ts_frame *frame);
// Equal for frames of the same function and line.
const char *ts_line_key(const ts_frame *frame);

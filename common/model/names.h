// Function and file names, made short enough to read.
#pragma once

#include "base/text.h"
#include "tilescope/host.h"

// As a backtrace names it: without parameters. NULL stays NULL.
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
// Whether the path is that of one of CUDA's own headers.
bool ts_is_cuda_header(const char *path);
// Equal for frames of the same function and line.
const char *ts_line_key(const ts_frame *frame);

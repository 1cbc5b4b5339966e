// Function and file names, made short enough to read.
#pragma once

#include "base/text.h"
#include "tilescope/host.h"

// Without parameters, and with template arguments cut down until it fits about `width` columns.
const char *ts_short_function(const char *function, size_t width);
// Whether the user's `name` means this function, with or without scope and template arguments.
bool ts_names_function(const char *name, const char *function);
// "file.cu:16", or the address when the line is unknown.
const char *ts_line_text(const ts_frame *frame);
// "work at file.cu:16".
const char *ts_place_text(const ts_frame *frame);

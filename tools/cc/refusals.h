// What the emulator does not support, refused by name, file and line.
#pragma once

#include "tools/cc/tokens.h"

// Nothing is refused in the files under `own_headers`.
ts_error ts_refuse_names(const ts_unit *unit, const char *own_headers);
// Call it once the device's tokens are marked.
ts_error ts_refuse_ptx(const ts_unit *unit, const char *own_headers);
// For a header that was not found. NULL if it is none of NVIDIA's.
ts_error ts_refuse_header(const ts_source_token *header);
// For the name after -l.
ts_error ts_refuse_library(const char *name);

// Finds a variable once for a call stack, then reads it in every thread that has that stack.
#pragma once

#include "tilescope/target.h"

// TS_ERROR_UNSUPPORTED when only the debugger can read it.
ts_error cuda_locate_variable(const ts_variable *variable, const ts_tile *tile,
                              uint32_t sample_thread, uint32_t depth, ts_location *location);
// "$R4", "$P0", "$UR4", "$UP0" or "$pc", in the innermost frame.
ts_error cuda_locate_named_register(const char *name, ts_location *location);
ts_error cuda_read_located(const ts_location *location, const ts_tile *tile, const ts_mask *threads,
                           ts_column *column);

// Finds a variable once for a call stack, then reads it in every thread that has that stack.
#pragma once

#include "tilescope/target.h"

bool cuda_locate(const ts_variable *variable, const ts_tile *tile, uint32_t sample_thread,
                 uint32_t depth, ts_location *location);
// "$R4", "$P0", "$UR4", "$UP0" or "$pc", in the innermost frame.
bool cuda_locate_register(const char *name, ts_location *location);
void cuda_read_variable(const ts_location *location, const ts_tile *tile, const ts_mask *threads,
                        ts_column *column);

// Finds the bytes that the operand of `tile catch write` or `read` names.
#pragma once

#include "engine/catch_bytes.h"

// Evaluates it where the program stands, or with no program. `at` is where a later run can evaluate
// it again. It is NULL if that is not needed, or cannot be done.
ts_error ts_find_catch_bytes(const ts_catch_operand *operand, const char *function,
                             ts_catch_bytes *bytes, const char **at);
// The program is at this location: the catches that have waited for that find their bytes.
ts_error ts_find_waiting_bytes(const char *location);
// Says, once in each run, which catches keep an address that was not worked out in it.
ts_error ts_announce_kept_addresses(void);

// The variables that the current and the previous line name, and all those in scope.
#pragma once

#include "engine/selection.h"

// The lines are those of the focused thread if it is chosen, and else of the first that is.
ts_error ts_find_autos(const ts_selector *selector, ts_strings *expressions);
// All that are in scope in the focused thread, but for those that a table has no room for.
ts_error ts_find_locals(const ts_selector *selector, ts_strings *names, ts_strings *left_out);

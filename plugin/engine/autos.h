// The variables that the current and the previous line name.
#pragma once

#include "engine/selection.h"

// The lines are those of the focused thread if it is chosen, and else of the first that is.
ts_error ts_find_autos(const ts_selector *selector, ts_strings *expressions);

// The flags, as lines of a saved file.
#pragma once

#include "base/text.h"

// Those of the running kernels, and then those that still wait for theirs.
ts_error ts_save_flags(ts_strings *lines);

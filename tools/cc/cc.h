// `tilescope cc`.
#pragma once

#include "base/memory.h"

// `words` are those after the command's name, and end with NULL.
ts_error ts_run_cc(char **words, bool *has_failure);

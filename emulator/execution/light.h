#pragma once

#include <stdbool.h>

// Runs the next launch, if it is one for the light executor. True if that has ended. Otherwise the
// scheduler has the rest to do.
__attribute__((visibility("hidden"))) bool tsrt_run_lightly(void);

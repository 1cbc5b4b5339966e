// The clock and the file system.
#pragma once

#include "base/memory.h"

// Seconds on a clock that never steps.
double ts_now(void);

// Replaces the file whole or not at all. A leading ~/ means the home folder.
ts_error ts_write_file(const char *path, const void *bytes, size_t size);

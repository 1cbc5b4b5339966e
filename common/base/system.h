// The clock and the file system.
#pragma once

#include "base/memory.h"

// Seconds on a clock that never steps.
double ts_now(void);

// fclose, in the form that TS_ON_EXIT takes.
void ts_close_file(void *file);

enum { TS_MAX_TEXT_FILE = 64 << 20 };

// A NUL follows the bytes.
ts_error ts_read_file(const char *path, int most_bytes, const char **text, size_t *size);
ts_error ts_read_text_file(const char *path, const char **text);
// For temporary files. The user's go through base/output.h.
ts_error ts_write_file(const char *path, const void *bytes, size_t size);

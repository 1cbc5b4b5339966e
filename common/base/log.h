// The log that `tile set debug on` writes, for diagnosing a user's report.
#pragma once

#include <stdbool.h>

extern bool ts_is_logging;

// One line on stderr, with the time. It is unbuffered and calls no debugger, so the last line
// before a hang or a crash is there.
void ts_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

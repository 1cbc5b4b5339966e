// The doctor's findings.
#pragma once

#include "base/text.h"

typedef enum { TS_OK, TS_WARN, TS_FAIL } ts_check_status;

typedef struct {
    const char *id;
    ts_check_status status;
    const char *message; // Unless the status is ok, it names the remedy or says what is unknown.
    const char *reason;  // For a breakpoint, one word for scripts. Else NULL.
} ts_check;

typedef TS_LIST(ts_check) ts_checks;

// A CUDA release, as the driver numbers it: 12090 is 12.9. 0 is unknown.
typedef uint32_t ts_release;

void ts_add_check(ts_checks *checks, const char *id, ts_check_status status, const char *format,
                  ...) __attribute__((format(printf, 4, 5)));
size_t ts_count_checks(const ts_checks *checks, ts_check_status status);

static inline ts_release ts_release_of(uint32_t major, uint32_t minor) {
    return major * 1000 + minor * 10;
}

static inline uint32_t ts_major(ts_release release) {
    return release / 1000;
}

// Reads the "12.9" that follows `prefix` somewhere in `text`.
ts_release ts_release_after(const char *text, const char *prefix);
const char *ts_release_text(ts_release release);

void ts_add_once(ts_strings *strings, const char *string);
// "a, b, c and 4 more".
const char *ts_some_of(const ts_strings *strings, size_t most);

#include "doctor/checks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void ts_add_check(ts_checks *checks, const char *id, ts_check_status status, const char *format,
                  ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = NULL;
    bool formatted = vasprintf(&message, format, arguments) >= 0;
    va_end(arguments);
    *TS_PUSH(ts_scratch, *checks) =
        (ts_check){id, status, formatted ? ts_keep(ts_scratch, message) : "Out of memory."};
    if (formatted)
        free(message);
}

size_t ts_count_checks(const ts_checks *checks, ts_check_status status) {
    size_t count = 0;
    TS_EACH (check, *checks)
        count += check->status == status;
    return count;
}

ts_release ts_release_after(const char *text, const char *prefix) {
    const char *found = strstr(text, prefix);
    if (!found)
        return 0;
    char *end;
    uint32_t major = strtoul(found + strlen(prefix), &end, 10);
    return *end == '.' ? ts_release_of(major, strtoul(end + 1, NULL, 10)) : 0;
}

const char *ts_release_text(ts_release release) {
    return ts_format("%u.%u", ts_major(release), release % 1000 / 10);
}

void ts_add_once(ts_strings *strings, const char *string) {
    TS_EACH (known, *strings)
        if (ts_equal(*known, string))
            return;
    *TS_PUSH(ts_scratch, *strings) = string;
}

const char *ts_some_of(const ts_strings *strings, size_t most) {
    ts_text text = {0};
    size_t shown = TS_MIN(strings->count, most);
    for (size_t index = 0; index < shown; index++) {
        if (index)
            ts_add(&text, index + 1 == strings->count ? " and " : ", ");
        ts_add(&text, strings->items[index]);
    }
    if (shown < strings->count)
        ts_addf(&text, " and %zu more", strings->count - shown);
    return ts_string(&text);
}

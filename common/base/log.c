#include "base/log.h"

#include "base/system.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

bool ts_is_logging;

void ts_log(const char *format, ...) {
    if (!ts_is_logging)
        return;
    char line[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    // The program's own text may be in it.
    for (char *at = line; *at; at++)
        *at = (unsigned char)*at < ' ' ? ' ' : *at;
    dprintf(STDERR_FILENO, "[tilescope %.6f] %s\n", ts_now(), line);
}

// Locations as GDB writes them, for providers of symbols that have no such parser: LLDB and cubins.
#pragma once

#include "tilescope/error.h"

#include <stdint.h>

typedef struct {
    enum { TS_AT_LINE, TS_AT_LINE_OFFSET, TS_AT_FUNCTION, TS_AT_ADDRESS } kind;
    const char *file; // NULL when it is not given.
    int64_t line;     // Or the offset from the current line, as in "+3".
    const char *text; // The function's name, or the expression after the star.
} ts_linespec;

ts_error ts_parse_linespec(const char *location, ts_linespec *linespec);

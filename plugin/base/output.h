// Files that commands write for the user.
#pragma once

#include "base/memory.h"

typedef enum {
    TS_FILE_CSV,
    TS_FILE_PNG,
    TS_FILE_NPY,
    TS_FILE_PAGE,
    TS_FILE_REPORT,
    TS_FILE_SAVED,
} ts_file_kind;

// Replaces the file whole or not at all. A leading ~/ means the home folder.
ts_error ts_write_output(const char *path, ts_file_kind kind, const void *bytes, size_t size);

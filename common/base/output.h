// Files that commands write for the user. One replaces only an empty file or its own kind, and does
// so whole or not at all. A pipe or a device is written through. A leading ~/ means the home
// folder.
#pragma once

#include "base/file_kinds.h"
#include "base/memory.h"

typedef struct {
    const char *path; // NULL when it is not wanted.
    ts_file_kind kind;
    const void *bytes;
    size_t size;
} ts_output;

// Refuses as ts_write_output would, and changes nothing.
ts_error ts_check_output(const char *path, ts_file_kind kind);
ts_error ts_check_outputs(const ts_output *outputs, size_t count);
ts_error ts_write_output(const char *path, ts_file_kind kind, const void *bytes, size_t size);
// If one is refused or cannot be written, no file is replaced.
ts_error ts_write_outputs(const ts_output *outputs, size_t count);
// For a file that has been checked. After a failure it is as long as it was.
ts_error ts_append_output(const char *path, const char *text);

// One name for the file, wherever the debugger's folder moves. NULL for a pipe or a device, and for
// a file that has no name.
const char *ts_output_file(const char *path);

#include "base/output.h"

#include "base/system.h"

ts_error ts_write_output(const char *path, ts_file_kind kind, const void *bytes, size_t size) {
    (void)kind;
    return ts_write_file(path, bytes, size);
}

#include "base/system.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

double ts_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool write_whole(const char *path, const char *mode, const void *bytes, size_t size) {
    FILE *file = fopen(path, mode);
    if (!file)
        return false;
    bool written = !size || fwrite(bytes, size, 1, file) == 1;
    return !fclose(file) && written;
}

ts_error ts_write_file(const char *path, const void *bytes, size_t size) {
    if (ts_starts_with(path, "~/") && getenv("HOME"))
        path = ts_format("%s%s", getenv("HOME"), path + 1);
    struct stat existing;
    // Renaming would replace a link, pipe or device instead of writing through it.
    bool in_place = !lstat(path, &existing) && !S_ISREG(existing.st_mode);
    const char *draft = in_place ? path : ts_format("%s.%d.part", path, getpid());
    if (write_whole(draft, in_place ? "we" : "wxe", bytes, size) &&
        (in_place || !rename(draft, path)))
        return NULL;
    ts_error error = ts_errorf("Cannot write %s: %s. Choose another path.", path, strerror(errno));
    if (!in_place)
        unlink(draft);
    return error;
}

#include "base/system.h"

#include "base/text.h"

#include <errno.h>
#include <limits.h>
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

ts_error ts_read_text_file(const char *path, const char **text) {
    struct stat status = {0};
    if (!stat(path, &status) && (!S_ISREG(status.st_mode) || status.st_size > TS_MAX_TEXT_FILE))
        return ts_errorf("%s is not a plain file of at most %d MB.", path, TS_MAX_TEXT_FILE >> 20);
    char *bytes = ts_alloc(ts_scratch, status.st_size + 1, 1);
    FILE *file = fopen(path, "re");
    if (!file)
        return ts_errorf("Cannot read %s: %s.", path, strerror(errno));
    bytes[fread(bytes, 1, status.st_size, file)] = '\0';
    fclose(file);
    *text = bytes;
    return NULL;
}

static bool write_whole(const char *path, const char *mode, const void *bytes, size_t size) {
    FILE *file = fopen(path, mode);
    if (!file)
        return false;
    bool written = !size || fwrite(bytes, size, 1, file) == 1;
    return !fclose(file) && written;
}

static const char *expanded(const char *path) {
    return ts_starts_with(path, "~/") && getenv("HOME")
               ? ts_format("%s%s", getenv("HOME"), path + 1)
               : path;
}

static ts_error write_failure(const char *path) {
    return ts_errorf("Cannot write %s: %s. Choose another path.", path, strerror(errno));
}

ts_error ts_append_file(const char *path, const char *text) {
    return write_whole(expanded(path), "ae", text, strlen(text)) ? NULL : write_failure(path);
}

ts_error ts_write_file(const char *path, const void *bytes, size_t size) {
    path = expanded(path);
    char resolved[PATH_MAX];
    // /dev/stdout may lead to a file that is open, and must stay the same file.
    const char *file =
        !ts_starts_with(path, "/dev/std") && realpath(path, resolved) ? resolved : path;
    struct stat earlier;
    bool exists = !lstat(file, &earlier);
    // Renaming would replace a pipe or device instead of writing through it.
    if (exists && !S_ISREG(earlier.st_mode))
        return write_whole(file, "we", bytes, size) ? NULL : write_failure(path);
    const char *draft = ts_format("%s.%d.part", file, getpid());
    if (write_whole(draft, "wxe", bytes, size) &&
        (!exists || !chmod(draft, earlier.st_mode & ACCESSPERMS)) && !rename(draft, file))
        return NULL;
    ts_error error = write_failure(path);
    unlink(draft);
    return error;
}

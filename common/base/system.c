#include "base/system.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

double ts_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void ts_close_file(void *file) {
    fclose(file);
}

ts_error ts_read_file(const char *path, int most_bytes, const char **text, size_t *size) {
    struct stat status = {0};
    if (!stat(path, &status) && (!S_ISREG(status.st_mode) || status.st_size > most_bytes))
        return ts_errorf("%s is not a plain file of at most %d MB.", path, most_bytes >> 20);
    char *bytes = ts_alloc(ts_scratch, status.st_size + 1, 1);
    FILE *file = fopen(path, "re");
    if (!file)
        return ts_errorf("Cannot read %s: %s.", path, strerror(errno));
    *size = fread(bytes, 1, status.st_size, file);
    fclose(file);
    *text = bytes;
    return NULL;
}

ts_error ts_read_text_file(const char *path, const char **text) {
    return ts_read_file(path, TS_MAX_TEXT_FILE, text, &(size_t){0});
}

ts_error ts_write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(bytes, 1, size, file) == size;
    return file && !fclose(file) && is_written
               ? NULL
               : ts_errorf("Cannot write %s: %s.", path, strerror(errno));
}

#include "engine/sources.h"

#include "tilescope/host.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *without_tabs(const char *line, size_t length) {
    ts_text text = {0};
    for (size_t index = 0; index < length; index++)
        if (line[index] == '\t')
            ts_add_repeated(&text, " ", 8 - text.length % 8);
        else
            ts_add_bytes(&text, &line[index], 1);
    return ts_string(&text);
}

ts_error ts_source_lines(const char *file, ts_strings *lines) {
    const char *path = ts_host->source_path(file);
    struct stat status;
    if (!stat(path, &status) && (!S_ISREG(status.st_mode) || status.st_size > TS_MAX_SOURCE_BYTES))
        return ts_errorf("%s is not a plain file of at most %d MB, so it is not shown.", path,
                         TS_MAX_SOURCE_BYTES >> 20);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return ts_errorf("Cannot read %s: %s. Say where it is with `directory FOLDER`.", path,
                         strerror(errno));
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stream) >= 0;) {
        const char *start = line + (ts_starts_with(line, "\ufeff") ? strlen("\ufeff") : 0);
        *TS_PUSH(ts_scratch, *lines) = without_tabs(start, strcspn(start, "\r\n"));
    }
    free(line);
    fclose(stream);
    return NULL;
}

#include "console/history.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_LINES = 1000 };

static bool is_saved;

// Empty when it is not to be saved.
static const char *history_path(void) {
    const char *home = getenv("HOME");
    return getenv("TILESCOPE_HISTORY") ?: home ? ts_format("%s/.tilescope_history", home) : "";
}

History *console_open_history(void) {
    History *lines = libedit.history_init();
    if (!lines)
        return NULL;
    HistEvent event;
    libedit.history(lines, &event, H_SETSIZE, MOST_LINES);
    libedit.history(lines, &event, H_SETUNIQUE, 1);
    libedit.history(lines, &event, H_LOAD, history_path());
    is_saved = *history_path();
    return lines;
}

// It reads the file again first, so that two consoles do not undo each other's lines.
static const char *add_to_file(const char *path, const char *line) {
    History *saved = console_open_history();
    if (!saved)
        return strerror(ENOMEM);
    HistEvent event;
    struct stat status;
    const char *failure = NULL;
    if (libedit.history(saved, &event, H_FIRST) < 0 && !stat(path, &status) &&
        (size_t)status.st_size > sizeof "_HiStOrY_V2_")
        failure = "it holds something else";
    else if (libedit.history(saved, &event, H_ENTER, line) < 0 ||
             libedit.history(saved, &event, H_SAVE, path) < 0)
        failure = strerror(errno);
    libedit.history_end(saved);
    return failure;
}

ts_error console_remember(History *lines, const char *line) {
    libedit.history(lines, &(HistEvent){0}, H_ENTER, line);
    const char *failure = is_saved ? add_to_file(history_path(), line) : NULL;
    if (!failure)
        return NULL;
    is_saved = false;
    return ts_errorf("The history is not saved in %s: %s. Name another file in TILESCOPE_HISTORY.",
                     history_path(), failure);
}

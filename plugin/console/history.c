#include "console/history.h"

#include "base/output.h"
#include "base/system.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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
    libedit.history(lines, &event, H_LOAD, ts_output_file(history_path()) ?: "");
    is_saved = *history_path();
    return lines;
}

// libedit would empty the file before it wrote, so it writes to memory.
static ts_error save(History *lines, const char *path) {
    int memory = memfd_create("history", MFD_CLOEXEC);
    const char *copy = ts_format("/proc/self/fd/%d", memory), *text = "";
    ts_error error = memory < 0 || libedit.history(lines, &(HistEvent){0}, H_SAVE, copy) < 0
                         ? ts_errorf("Cannot write %s: %s.", path, strerror(errno))
                         : ts_read_text_file(copy, &text);
    if (memory >= 0)
        close(memory);
    return error ?: ts_write_output(path, TS_FILE_HISTORY, text, strlen(text));
}

// It reads the file again first, so that two consoles do not undo each other's lines.
static ts_error add_to_file(const char *path, const char *line) {
    History *saved = console_open_history();
    if (!saved)
        return ts_errorf("There is not enough memory.");
    libedit.history(saved, &(HistEvent){0}, H_ENTER, line);
    ts_error error = save(saved, path);
    libedit.history_end(saved);
    return error;
}

ts_error console_remember(History *lines, const char *line) {
    libedit.history(lines, &(HistEvent){0}, H_ENTER, line);
    ts_error error = is_saved ? add_to_file(history_path(), line) : NULL;
    if (!error)
        return NULL;
    is_saved = false;
    return ts_errorf("The history is not saved. %s TILESCOPE_HISTORY names its file.",
                     ts_message(error));
}

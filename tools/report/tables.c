// A report ends with its tables, its arrays and what is left out, so one's end can replace
// another's. Inside a string of JSON a quote is escaped, so a key can be searched for as text.
#include "tools/report/tables.h"

#include "render/json.h"
#include "tools/report/saved.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char TABLES[] = "\"tables\": [", LEFT_OUT[] = "\"left_out\": [";

static void add_command(ts_strings *words, const char *option, const char *value) {
    *TS_PUSH(ts_scratch, *words) = option;
    *TS_PUSH(ts_scratch, *words) = value;
}

// Files go by descriptor, so no name is ever part of a command, and none is left to clean up.
static const char *path_of(int descriptor) {
    return ts_format("/proc/%d/fd/%d", getpid(), descriptor);
}

ts_error ts_ask_for_tables(int dump, int tables, ts_strings folders, double seconds,
                           ts_child *child) {
    const char *chosen = *(getenv("CUDA_GDB") ?: "") ? getenv("CUDA_GDB") : NULL;
    const char *debugger = ts_find_program(chosen ?: "cuda-gdb");
    if (!debugger)
        return chosen
                   ? ts_errorf("CUDA_GDB names %s, which is not a program.", chosen)
                   : ts_errorf("They need cuda-gdb. Put it on the PATH, or name it in CUDA_GDB.");
    ts_strings words = {0};
    *TS_PUSH(ts_scratch, words) = debugger;
    add_command(&words, "-nx", "-batch");
    TS_EACH (folder, folders)
        add_command(&words, "-d", *folder);
    add_command(&words, "-x", ts_format("%s/python/load_gdb.py", ts_own_folder() ?: ""));
    add_command(&words, "-ex", ts_format("target cudacore %s", path_of(dump)));
    add_command(&words, "-ex", ts_format("tile report --output %s", path_of(tables)));
    *TS_PUSH(ts_scratch, words) = NULL;
    ts_start_child(words.items, NULL, seconds, child);
    return NULL;
}

// When the dump does not open, the last line is only our own command's complaint about that.
static ts_error explain(const ts_child *child) {
    if (child->timed_out)
        return ts_errorf("cuda-gdb %s. For a large dump, raise --timeout.", child->failure);
    if (strstr(child->output, "Undefined command: \"tile\""))
        return ts_errorf("Tilescope does not load in cuda-gdb. Run `tilescope doctor` to see why.");
    ts_strings lines = ts_split(child->output, "\n");
    lines.count -= lines.count > 1 && strstr(lines.items[lines.count - 1], "no program to look at");
    // A crash ends with the address for bug reports.
    lines.count = ts_starts_with(child->failure, "crashed") ? 0 : lines.count;
    return ts_errorf(
        "cuda-gdb %s%s. The dump may be damaged, or need a newer cuda-gdb.", child->failure,
        lines.count ? ts_format(": \"%s\"", ts_fit(lines.items[lines.count - 1], 200)) : "");
}

// Gives the file's text from that key on, and where that is.
static ts_error read_from(int file, const char *key, const char **end, off_t *offset) {
    off_t size = lseek(file, 0, SEEK_END);
    if (size < 0 || size > TS_MAX_SAVED_BYTES)
        return ts_errorf("The report has more than %d MB.", TS_MAX_SAVED_BYTES >> 20);
    char *text = ts_alloc(ts_scratch, size + 1, 1);
    if (pread(file, text, size, 0) != size || !(*end = strstr(text, key)))
        return ts_errorf("The report was not written whole.");
    *offset = *end - text;
    return NULL;
}

static ts_error write_from(int file, off_t offset, const char *end) {
    ssize_t size = (ssize_t)strlen(end);
    return ftruncate(file, offset) || pwrite(file, end, size, offset) != size
               ? ts_errorf("Cannot write the report: %s.", strerror(errno))
               : NULL;
}

ts_error ts_take_tables(const ts_child *child, int tables, int report) {
    const char *end, *replaced;
    off_t offset;
    TS_TRY(child->failure ? explain(child) : NULL);
    TS_TRY(read_from(tables, TABLES, &end, &offset));
    TS_TRY(read_from(report, TABLES, &replaced, &offset));
    return write_from(report, offset, end);
}

ts_error ts_leave_tables_out(const char *reason, int report) {
    const char *end;
    off_t offset;
    TS_TRY(read_from(report, LEFT_OUT, &end, &offset));
    end += strlen(LEFT_OUT);
    ts_text text = {0};
    ts_add(&text, LEFT_OUT);
    ts_json_string(&(ts_json){&text, false}, NULL, ts_format("Tables and arrays: %s", reason));
    ts_addf(&text, "%s%s", *end == ']' ? "" : ", ", end);
    return write_from(report, offset, text.data);
}

#include "tools/report/dumps.h"

#include "doctor/checks.h"
#include "doctor/child.h"
#include "render/page/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 20, BAR_WIDTH = 30 };

typedef struct {
    const char *dump; // NULL when it is free.
    int input, report;
    ts_child child;
} worker;

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t ending_signal;

static void note_signal(int number) {
    ending_signal = number;
}

static void handle_signals(void (*handler)(int)) {
    for (size_t index = 0; index < TS_COUNT(ENDING_SIGNALS); index++)
        if (signal(ENDING_SIGNALS[index], handler) == SIG_IGN)
            signal(ENDING_SIGNALS[index], SIG_IGN);
}

static void add_command(ts_strings *words, const char *option, const char *value) {
    *TS_PUSH(ts_scratch, *words) = option;
    *TS_PUSH(ts_scratch, *words) = value;
}

// Files go by descriptor, so no name is ever part of a command, and none is left to clean up.
static const char *path_of(int descriptor) {
    return ts_format("/proc/%d/fd/%d", getpid(), descriptor);
}

static void start(worker *slot, const char *dump, const char *debugger,
                  const ts_dump_options *options) {
    *slot = (worker){dump, open(dump, O_RDONLY | O_CLOEXEC), memfd_create("report", MFD_CLOEXEC)};
    if (slot->input < 0 || slot->report < 0) {
        slot->child = (ts_child){"", ts_format("could not be given it (%s)", strerror(errno))};
        return;
    }
    ts_strings words = {0};
    *TS_PUSH(ts_scratch, words) = debugger;
    add_command(&words, "-nx", "-batch");
    TS_EACH (folder, options->folders)
        add_command(&words, "-d", *folder);
    add_command(&words, "-x", ts_format("%s/python/load_gdb.py", ts_own_folder() ?: ""));
    add_command(&words, "-ex", ts_format("target cudacore %s", path_of(slot->input)));
    add_command(&words, "-ex", ts_format("tile report --output %s", path_of(slot->report)));
    *TS_PUSH(ts_scratch, words) = NULL;
    ts_start_child(words.items, NULL, options->seconds, &slot->child);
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

static void draw_progress(size_t done, size_t count) {
    ts_text bar = {0};
    ts_add_repeated(&bar, "#", BAR_WIDTH * done / count);
    fprintf(stderr, "\r[%-*s] %zu of %s", BAR_WIDTH, ts_string(&bar), done,
            ts_plural(count, "dump"));
}

static void run_workers(worker *slots, const ts_strings *dumps, const char *debugger,
                        const ts_dump_options *options, ts_dump_listener *listener, void *context) {
    size_t begun = 0, done = 0, drawn = SIZE_MAX;
    while (done < dumps->count && !ending_signal) {
        if (drawn != done && isatty(STDERR_FILENO))
            draw_progress(drawn = done, dumps->count);
        for (worker *slot = slots; slot < slots + options->jobs; slot++) {
            if (slot->dump && !ts_child_runs(&slot->child, 0)) {
                listener(context, slot->dump, slot->child.failure ? explain(&slot->child) : NULL,
                         slot->report);
                close(slot->input);
                close(slot->report);
                slot->dump = NULL;
                done++;
            }
            if (!slot->dump && begun < dumps->count)
                start(slot, dumps->items[begun++], debugger, options);
        }
        poll(NULL, 0, POLL_MILLISECONDS);
    }
    if (drawn != SIZE_MAX)
        fputs("\r\033[K", stderr);
}

void ts_read_dumps(const ts_strings *dumps, const ts_dump_options *options,
                   ts_dump_listener *listener, void *context) {
    const char *chosen = *(getenv("CUDA_GDB") ?: "") ? getenv("CUDA_GDB") : NULL;
    const char *debugger = ts_find_program(chosen ?: "cuda-gdb");
    if (!debugger) {
        TS_EACH (dump, *dumps)
            listener(
                context, *dump,
                chosen ? ts_errorf("CUDA_GDB names %s, which is not a program.", chosen)
                       : ts_errorf(
                             "A dump needs cuda-gdb. Put it on the PATH, or name it in CUDA_GDB."),
                -1);
        return;
    }
    // This process's rank is not the dumps', and a cuda-gdb that aborts is to leave no core.
    ts_drop_rank();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    worker *slots = TS_NEW(ts_scratch, worker, options->jobs);
    handle_signals(note_signal);
    run_workers(slots, dumps, debugger, options, listener, context);
    for (worker *slot = slots; slot < slots + options->jobs; slot++)
        ts_end_child(&slot->child);
    handle_signals(SIG_DFL);
    if (ending_signal)
        raise(ending_signal);
}

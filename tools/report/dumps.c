#include "tools/report/dumps.h"

#include "base/entry.h"
#include "render/page/origin.h"
#include "tools/dump/file.h"
#include "tools/dump/report.h"
#include "tools/dump/unpack.h"
#include "tools/report/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 20, BAR_WIDTH = 30, REFUSED = 3 };

typedef struct {
    const char *dump; // NULL when it is free.
    const ts_dump_options *options;
    int input, unpacked, report, tables; // Each is -1 until it is needed.
    ts_child child;                      // The reader, and then cuda-gdb once there are `tables`.
    ts_error error;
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

static int plain_dump(const worker *slot) {
    return slot->unpacked < 0 ? slot->input : slot->unpacked;
}

static ts_error write_report(const worker *slot) {
    const char *damage = NULL, *json;
    TS_TRY(slot->unpacked < 0 ? NULL : dump_unpack(slot->input, slot->unpacked, &damage));
    TS_TRY(dump_make_report(plain_dump(slot), damage, slot->options->folders, &json));
    return dprintf(slot->report, "%s", json) < 0
               ? ts_errorf("Cannot write the report: %s.", strerror(errno))
               : NULL;
}

static void read_in_entry(void *context) {
    worker *slot = context;
    if ((slot->error = write_report(slot)))
        dprintf(STDERR_FILENO, "%s", slot->error->message);
}

// In the child. Its output is the reason for a refusal.
static int read_dump(void *context) {
    worker *slot = context;
    handle_signals(SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    if (ts_enter_for_user(read_in_entry, slot))
        return slot->error ? REFUSED : 0;
    dprintf(STDERR_FILENO, "There is not enough memory to read it. Try a lower --jobs.");
    return REFUSED;
}

static ts_error start(worker *slot) {
    Elf64_Ehdr header;
    slot->input = open(slot->dump, O_RDONLY | O_CLOEXEC);
    ssize_t size = slot->input < 0 ? -1 : pread(slot->input, &header, sizeof header, 0);
    if (size < 0 || (slot->report = memfd_create("report", MFD_CLOEXEC)) < 0)
        return ts_errorf("Cannot read it: %s.", strerror(errno));
    TS_TRY(dump_is_compressed(&header, size) ? dump_open_temporary(&slot->unpacked)
                                             : dump_check_header(&header, size));
    ts_fork_child(read_dump, slot, slot->options->seconds, &slot->child);
    return NULL;
}

static ts_error explain(const ts_child *child) {
    if (child->timed_out)
        return ts_errorf("The reader %s. For a large dump, raise --timeout.", child->failure);
    if (ts_equal(child->failure, ts_format("exited with status %d", REFUSED)))
        return ts_error_of(child->output);
    return ts_errorf("The reader %s. The dump may be damaged.", child->failure);
}

static ts_error ask_for_tables(worker *slot) {
    const ts_dump_options *options = slot->options;
    if (!options->with_tables)
        return ts_errorf("`tilescope report --html FILE DUMP` asks cuda-gdb for them.");
    if ((slot->tables = memfd_create("tables", MFD_CLOEXEC)) < 0)
        return ts_errorf("Cannot ask cuda-gdb for them: %s.", strerror(errno));
    return ts_ask_for_tables(plain_dump(slot), slot->tables, options->folders, options->seconds,
                             &slot->child);
}

// When the reader has ended, this may go on to start cuda-gdb.
static bool is_done(worker *slot) {
    if (slot->error || ts_child_runs(&slot->child, 0))
        return slot->error;
    ts_error missing = NULL;
    if (slot->tables >= 0)
        missing = ts_take_tables(&slot->child, slot->tables, slot->report);
    else if (slot->child.failure)
        slot->error = explain(&slot->child);
    else if (!(missing = ask_for_tables(slot)))
        return false;
    if (missing)
        slot->error = ts_leave_tables_out(missing->message, slot->report);
    return true;
}

static void release(worker *slot) {
    ts_end_child(&slot->child);
    const int files[] = {slot->input, slot->unpacked, slot->report, slot->tables};
    for (size_t index = 0; slot->dump && index < TS_COUNT(files); index++)
        if (files[index] >= 0)
            close(files[index]);
    slot->dump = NULL;
}

// Unpacking is nearly all of a compressed dump's time, and the child shares the input's offset.
static double share_done(const worker *slot) {
    struct stat status;
    if (!slot->dump || slot->unpacked < 0 || fstat(slot->input, &status) || !status.st_size)
        return 0;
    return TS_MIN((double)lseek(slot->input, 0, SEEK_CUR) / (double)status.st_size, 1);
}

static void draw_progress(const worker *slots, uint32_t jobs, size_t done, size_t count,
                          size_t *drawn) {
    double amount = (double)done;
    for (const worker *slot = slots; slot < slots + jobs; slot++)
        amount += share_done(slot);
    size_t filled = (size_t)(BAR_WIDTH * amount / (double)count);
    if (*drawn == done + filled)
        return;
    *drawn = done + filled;
    ts_text bar = {0};
    ts_add_repeated(&bar, "#", filled);
    fprintf(stderr, "\r[%-*s] %zu of %s", BAR_WIDTH, ts_string(&bar), done,
            ts_plural(count, "dump"));
}

// A child's pipe closes as it ends, and then it is only a moment until it can be waited for.
static void wait_for_news(const worker *slots, uint32_t jobs, struct pollfd *pipes) {
    int milliseconds = POLL_MILLISECONDS;
    for (uint32_t index = 0; index < jobs; index++) {
        const worker *slot = &slots[index];
        pipes[index] = (struct pollfd){slot->child.pid ? slot->child.pipe : -1, POLLIN};
        milliseconds = slot->dump && pipes[index].fd < 0 ? 1 : milliseconds;
    }
    poll(pipes, jobs, milliseconds);
}

static void run_workers(worker *slots, const ts_strings *dumps, const ts_dump_options *options,
                        ts_dump_listener *listener, void *context) {
    struct pollfd *pipes = TS_NEW(ts_scratch, struct pollfd, options->jobs);
    size_t begun = 0, done = 0, drawn = SIZE_MAX;
    while (done < dumps->count && !ending_signal) {
        if (isatty(STDERR_FILENO))
            draw_progress(slots, options->jobs, done, dumps->count, &drawn);
        for (worker *slot = slots; slot < slots + options->jobs; slot++) {
            if (slot->dump && is_done(slot)) {
                listener(context, slot->dump, slot->error, slot->report);
                release(slot);
                done++;
            }
            if (!slot->dump && begun < dumps->count) {
                *slot = (worker){dumps->items[begun++], options, -1, -1, -1, -1};
                slot->error = start(slot);
            }
        }
        if (done < dumps->count)
            wait_for_news(slots, options->jobs, pipes);
    }
    if (drawn != SIZE_MAX)
        fputs("\r\033[K", stderr);
}

void ts_read_dumps(const ts_strings *dumps, const ts_dump_options *options,
                   ts_dump_listener *listener, void *context) {
    // This process's rank is not the dumps', and a child that aborts is to leave no core.
    ts_drop_rank();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    worker *slots = TS_NEW(ts_scratch, worker, options->jobs);
    handle_signals(note_signal);
    run_workers(slots, dumps, options, listener, context);
    for (worker *slot = slots; slot < slots + options->jobs; slot++)
        release(slot);
    handle_signals(SIG_DFL);
    if (ending_signal)
        raise(ending_signal);
}

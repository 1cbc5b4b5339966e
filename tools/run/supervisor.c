#include "tools/run/supervisor.h"

#include "base/system.h"
#include "tilescope/session.h"
#include "tools/run/evidence.h"
#include "tools/run/processes.h"
#include "tools/run/program.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 50 };

// Seconds. A program is given some to deal with its own error, and to write its output.
static const double TO_BEGIN_DUMP = 60, TO_WRITE_DUMP = 600, TO_END_ITSELF = 10, TO_OBEY = 5,
                    WORTH_A_NOTICE = 2;

typedef struct {
    ts_run *run;
    enum { RUNNING, DUMPING, ENDING_ITSELF, TERMINATED, KILLED, OVER } stage;
    double since; // When that began.
    bool has_told_of_dumps;
} supervisor;

// Those that are still connected, each with its session in use.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_LIVE(process, run)                                                                    \
    TS_EACH (process, (run)->processes)                                                            \
        if ((*process)->socket >= 0 && (ts_use_session((*process)->session), true))
// NOLINTEND(bugprone-macro-parentheses)

ts_error ts_watch_folder(ts_run *run) {
    run->folder_events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (run->folder_events < 0 ||
        inotify_add_watch(run->folder_events, run->folder, IN_CREATE | IN_CLOSE_WRITE) < 0)
        return ts_errorf("Cannot watch %s for dumps: %s. Raise the fs.inotify limits.", run->folder,
                         strerror(errno));
    return NULL;
}

static void take_folder_event(ts_run *run, const struct inotify_event *event) {
    if (!event->len || fnmatch("*.core", event->name, 0))
        return;
    EACH_LIVE (process, run) {
        if (!ts_equal(event->name, basename(ts_dump_path(run, *process))))
            continue;
        if (event->mask & IN_CREATE)
            ts_note_dump_begun(run, *process);
        else
            (*process)->dump = TS_DUMP_WRITTEN;
        return;
    }
    if (!(event->mask & IN_CREATE))
        return;
    run->event = TS_MAX(run->event, TS_RUN_FAULT);
    ts_add_run_note(run,
                    ts_format("A kernel has failed in a process that was not watched. Read its "
                              "dump with `tilescope report %s/%s`.",
                              run->folder, event->name));
}

static void take_folder_events(ts_run *run) {
    _Alignas(struct inotify_event) char bytes[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    for (ssize_t size; (size = read(run->folder_events, bytes, sizeof bytes)) > 0;)
        for (const char *at = bytes; at < bytes + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            take_folder_event(run, event);
            at += sizeof *event + event->len;
        }
}

static bool awaits_dump(const supervisor *own) {
    double waited = ts_now() - own->since;
    EACH_LIVE (process, own->run)
        if ((*process)->event != TS_RUN_NAN &&
            (((*process)->dump == TS_DUMP_ASKED && waited < TO_BEGIN_DUMP) ||
             ((*process)->dump == TS_DUMP_BEGUN && waited < TO_WRITE_DUMP)))
            return !own->run->is_impatient;
    return false;
}

static bool has_live_process(const ts_run *run) {
    TS_EACH (process, run->processes)
        if ((*process)->socket >= 0)
            return true;
    return false;
}

static void signal_job(ts_run *run, int number) {
    if (!run->has_ended)
        kill(run->child, number);
    EACH_LIVE (process, run)
        if ((*process)->pid != run->child)
            kill((*process)->pid, number);
    run->was_ended = true;
}

static void tell_of_dumps(supervisor *own) {
    if (!own->has_told_of_dumps && ts_now() - own->since > WORTH_A_NOTICE) {
        fputs("tilescope: Waiting for the driver to write down the GPU's state.\n", stderr);
        own->has_told_of_dumps = true;
    }
}

// Whether the present stage is over.
static bool finish_stage(supervisor *own) {
    ts_run *run = own->run;
    double waited = ts_now() - own->since;
    if (own->stage == RUNNING) {
        if (run->event == TS_RUN_HANG)
            EACH_LIVE (process, run)
                ts_ask_for_dump(run, *process);
        return run->event;
    }
    if (own->stage <= ENDING_ITSELF && awaits_dump(own)) {
        tell_of_dumps(own);
        return false;
    }
    if (own->stage == DUMPING)
        return true;
    if (own->stage == ENDING_ITSELF) {
        if (run->event != TS_RUN_HANG && waited < TO_END_ITSELF && !run->is_impatient)
            return false;
        signal_job(run, SIGTERM);
        return true;
    }
    if (waited >= TO_OBEY && own->stage == TERMINATED)
        signal_job(run, SIGKILL);
    return waited >= TO_OBEY;
}

static void take_turn(void *context) {
    supervisor *own = context;
    ts_run *run = own->run;
    struct pollfd *sources = TS_NEW(ts_scratch, struct pollfd, run->processes.count + 3);
    size_t live = 0;
    EACH_LIVE (process, run)
        sources[live++] = (struct pollfd){(*process)->socket, POLLIN};
    struct pollfd *others = sources + live;
    others[0] = (struct pollfd){run->listener, POLLIN};
    others[1] = (struct pollfd){run->signals, POLLIN};
    others[2] = (struct pollfd){run->folder_events, POLLIN};
    poll(sources, live + 3, POLL_MILLISECONDS);
    ts_take_signals(run);
    // Before the sockets: a process closes its dump before it ends.
    take_folder_events(run);
    const struct pollfd *source = sources;
    EACH_LIVE (process, run) {
        ts_look_at_process(run, *process);
        if ((source++)->revents && !ts_serve_process(*process))
            ts_dismiss_process(run, *process);
    }
    if (others[0].revents)
        ts_admit_process(run);
    if (run->has_ended && !(run->event && has_live_process(run))) {
        own->stage = OVER;
    } else if (finish_stage(own)) {
        own->stage++;
        own->since = ts_now();
    }
}

// The last of a process's socket may come just after the news that the program has ended.
static void dismiss_the_rest(void *context) {
    ts_run *run = context;
    take_folder_events(run);
    EACH_LIVE (process, run) {
        ts_look_at_process(run, *process);
        if (!poll(&(struct pollfd){(*process)->socket, POLLRDHUP}, 1, 0) && !run->was_ended)
            ts_add_run_note(run, ts_format("The program has left %s running, which is no longer "
                                           "watched.",
                                           ts_process_name(*process)));
        ts_dismiss_process(run, *process);
    }
}

void ts_supervise(ts_run *run) {
    supervisor own = {run};
    while (own.stage != OVER)
        if (!ts_enter(take_turn, &own))
            ts_add_run_note(run, "Tilescope ran out of memory, so it may have missed something.");
    ts_enter(dismiss_the_rest, run);
    close(run->listener);
    ts_host = NULL;
}

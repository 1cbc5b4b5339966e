#include "doctor/child.h"

#include "base/entry.h"
#include "base/spawn.h"
#include "base/system.h"
#include "doctor/checks.h"
#include "tilescope/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// A driver without persistence mode takes seconds to wake several GPUs.
enum { DEFAULT_SECONDS = 20, MOST_OUTPUT = 1 << 20, POLL_MILLISECONDS = 10 };

ts_error ts_check_interrupt(void) {
    return ts_host ? ts_host->check_interrupt() : NULL;
}

static double time_limit(void) {
    double seconds = strtod(getenv("TILESCOPE_DOCTOR_TIMEOUT") ?: "", NULL);
    return seconds > 0 ? seconds : DEFAULT_SECONDS;
}

// Tells whether there was output to keep.
static bool collect(ts_child *child, int milliseconds) {
    char bytes[4096];
    struct pollfd source = {child->pipe, POLLIN, 0};
    if (poll(&source, 1, milliseconds) <= 0)
        return false;
    ssize_t count = read(child->pipe, bytes, sizeof bytes);
    if (!count) {
        close(child->pipe);
        child->pipe = -1;
    }
    if (count <= 0 || child->collected.length > MOST_OUTPUT)
        return false;
    ts_add_bytes(&child->collected, bytes, count);
    return true;
}

static void finish(ts_child *child) {
    while (collect(child, 0))
        continue;
    if (child->pipe >= 0)
        close(child->pipe);
    child->output = ts_string(&child->collected);
    child->pid = 0;
}

void ts_start_child(const char *const *words, const char *const *environment, double seconds,
                    ts_child *child) {
    *child = (ts_child){.output = "", .seconds = seconds, .deadline = ts_now() + seconds};
    int ends[2] = {-1, -1};
    ts_spawn_options options = {environment, {"/dev/null"}, &ends[1], .has_own_group = true};
    int refusal = pipe2(ends, O_CLOEXEC) ? errno : ts_spawn(words, options, &child->pid);
    close(ends[1]);
    child->pipe = ends[0];
    if (!refusal)
        return;
    finish(child);
    child->failure = ts_format("could not be started (%s)", strerror(refusal));
}

void ts_fork_child(int (*work)(void *context), void *context, double seconds, ts_child *child) {
    *child = (ts_child){.output = "", .seconds = seconds, .deadline = ts_now() + seconds};
    int ends[2] = {-1, -1};
    child->pid = pipe2(ends, O_CLOEXEC) ? -1 : fork();
    int refusal = errno;
    if (child->pid >= 0) // In both, because either may run first.
        setpgid(child->pid, 0);
    if (!child->pid) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        _exit(work(context));
    }
    close(ends[1]);
    child->pipe = ends[0];
    if (child->pid > 0)
        return;
    finish(child);
    child->failure = ts_format("could not be started (%s)", strerror(refusal));
}

// A process that is stuck inside the driver may not die, so the wait for it is bounded too.
void ts_end_child(ts_child *child) {
    if (!child->pid)
        return;
    kill(-child->pid, SIGKILL);
    for (double deadline = ts_now() + 1;
         !waitpid(child->pid, NULL, WNOHANG) && ts_now() < deadline;)
        poll(NULL, 0, POLL_MILLISECONDS);
    finish(child);
}

bool ts_child_runs(ts_child *child, int milliseconds) {
    int status = 0;
    if (!child->pid)
        return false;
    if (waitpid(child->pid, &status, WNOHANG)) {
        finish(child);
        if (WIFSIGNALED(status))
            child->failure = ts_format("crashed (%s)", strsignal(WTERMSIG(status)));
        else if (WEXITSTATUS(status))
            child->failure = ts_format("exited with status %d", WEXITSTATUS(status));
    } else if (ts_now() > child->deadline) {
        ts_end_child(child);
        child->timed_out = true;
        child->failure = ts_format("gave no answer in %g s", child->seconds);
    } else {
        while (collect(child, milliseconds))
            milliseconds = 0;
    }
    return child->pid;
}

static void end_child(void *child) {
    ts_end_child(child);
}

ts_error ts_run_child(const char *const *words, const char *const *environment, ts_child *child) {
    ts_start_child(words, environment, time_limit(), child);
    TS_ON_EXIT(end_child, child);
    while (ts_child_runs(child, POLL_MILLISECONDS))
        TS_TRY(ts_check_interrupt());
    return NULL;
}

static bool can_execute(const char *path) {
    struct stat file;
    return !stat(path, &file) && S_ISREG(file.st_mode) && !access(path, X_OK);
}

const char *ts_find_program(const char *name) {
    if (strchr(name, '/'))
        return can_execute(name) ? name : NULL;
    ts_strings folders = ts_split(getenv("PATH") ?: "", ":");
    TS_EACH (folder, folders) {
        const char *path = ts_format("%s/%s", *folder, name);
        if (can_execute(path))
            return path;
    }
    return NULL;
}

const char *ts_own_folder(void) {
    char *path = ts_alloc(ts_scratch, PATH_MAX, 1);
    if (!ts_host)
        return realpath("/proc/self/exe", path) ? dirname(path) : NULL;
    // In a debugger this code is python/tilescope/_core.abi3.so.
    Dl_info plugin;
    return dladdr((void *)ts_own_folder, &plugin) && realpath(plugin.dli_fname, path)
               ? dirname(dirname(dirname(path)))
               : NULL;
}

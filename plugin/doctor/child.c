#include "doctor/child.h"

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
#include <spawn.h>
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

// In a process group of its own, so that a launcher script's children can be ended with it.
static int spawn(const char *const *words, const char *const *environment, int output, pid_t *pid) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int error = posix_spawnp(pid, words[0], &files, &attributes, (char *const *)words,
                             environment ? (char *const *)environment : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

// Waits a moment for output, and tells whether there was any to keep.
static bool collect(struct pollfd *source, ts_text *output) {
    char bytes[4096];
    if (poll(source, 1, POLL_MILLISECONDS) <= 0)
        return false;
    ssize_t count = read(source->fd, bytes, sizeof bytes);
    if (!count)
        source->fd = -1;
    if (count <= 0 || output->length > MOST_OUTPUT)
        return false;
    ts_add_bytes(output, bytes, count);
    return true;
}

// A process that is stuck inside the driver may not die, so the wait for it is bounded too.
static void end_group(pid_t pid) {
    kill(-pid, SIGKILL);
    for (double deadline = ts_now() + 1; !waitpid(pid, NULL, WNOHANG) && ts_now() < deadline;)
        poll(NULL, 0, POLL_MILLISECONDS);
}

static ts_error supervise(pid_t pid, int pipe, ts_child *child) {
    struct pollfd source = {pipe, POLLIN, 0};
    ts_text output = {0};
    ts_error error = NULL;
    int status = 0;
    double deadline = ts_now() + time_limit();
    while (!waitpid(pid, &status, WNOHANG)) {
        error = ts_check_interrupt();
        child->timed_out = ts_now() > deadline;
        if (error || child->timed_out) {
            end_group(pid);
            break;
        }
        collect(&source, &output);
    }
    while (collect(&source, &output))
        continue;
    child->output = ts_string(&output);
    if (child->timed_out)
        child->failure = ts_format("gave no answer in %g s", time_limit());
    else if (WIFSIGNALED(status))
        child->failure = ts_format("crashed (%s)", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        child->failure = ts_format("exited with status %d", WEXITSTATUS(status));
    return error;
}

ts_error ts_run_child(const char *const *words, const char *const *environment, ts_child *child) {
    *child = (ts_child){.output = ""};
    int ends[2], refusal;
    ts_error error = NULL;
    if (pipe2(ends, O_CLOEXEC)) {
        refusal = errno;
    } else {
        pid_t pid;
        refusal = spawn(words, environment, ends[1], &pid);
        close(ends[1]);
        error = refusal ? NULL : supervise(pid, ends[0], child);
        close(ends[0]);
    }
    if (refusal)
        child->failure = ts_format("could not be started (%s)", strerror(refusal));
    return error;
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

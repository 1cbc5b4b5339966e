#include "tools/run/program.h"

#include "tilescope/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, FIRST_SIGNAL_STATUS = 128 };

static const int PASSED_ON[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

static sigset_t first_mask;

// Each run has a new folder, so that a dump in it can only be this run's.
ts_error ts_make_run_folder(ts_run *run) {
    const char *kept = run->options.kept_folder;
    const char *parent = kept ?: *(getenv("TMPDIR") ?: "") ? getenv("TMPDIR") : "/tmp";
    char *folder = (char *)ts_format("%s/tilescope-XXXXXX", parent), *whole;
    if ((kept && mkdir(kept, 0777) && errno != EEXIST) || !mkdtemp(folder) ||
        !(whole = realpath(folder, NULL)))
        return ts_errorf("Cannot make a folder in %s: %s. Name another %s.", parent,
                         strerror(errno), kept ? "with --keep" : "in TMPDIR");
    run->folder = ts_keep(run->memory, whole);
    free(whole);
    if (run->is_emulated || !strchr(run->folder, '%'))
        return NULL;
    rmdir(run->folder);
    return ts_errorf("The driver gives %% a meaning in the path of a dump, so %s cannot hold them. "
                     "Name another folder %s.",
                     parent, kept ? "with --keep" : "in TMPDIR");
}

static void add_to_variable(const char *name, const char *addition) {
    const char *earlier = getenv(name) ?: "";
    setenv(name, ts_format("%s%s%s", earlier, *earlier ? ":" : "", addition), true);
}

// Without skip_abort the program would lose its buffered output, and could not handle its error.
// Driver 580 gives up a dump that has constant banks and no global memory, if a module uses a bank
// of its own.
static void ask_for_dumps(const ts_run *run) {
    setenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1", true);
    setenv("CUDA_COREDUMP_FILE", ts_format("%s/%%p.core", run->folder), true);
    setenv("CUDA_COREDUMP_GENERATION_FLAGS",
           ts_format("skip_abort,skip_global_memory,skip_constbank_memory%s",
                     run->options.kept_folder ? "" : ",skip_local_memory"),
           true);
    if (!run->options.hang_seconds)
        return;
    setenv("CUDA_ENABLE_USER_TRIGGERED_COREDUMP", "1", true);
    setenv("CUDA_COREDUMP_PIPE", ts_format("%s/%%p.pipe", run->folder), true);
}

static void set_environment(const ts_run *run, const char *agent, const char *socket_name) {
    add_to_variable("LD_PRELOAD", agent);
    // ASan would refuse to start behind another library.
    add_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    setenv(TS_SUPERVISOR_VARIABLE, socket_name, true);
    ask_for_dumps(run);
    // A cubin from CuPy's cache on disk has no PTX. One who keeps sources there needs that cache.
    if (run->options.finds_nans && !getenv("CUPY_CACHE_SAVE_CUDA_SOURCE"))
        setenv("CUPY_CACHE_IN_MEMORY", "1", false);
}

int ts_execute(char **command) {
    execvp(*command, command);
    int cause = errno;
    fprintf(stderr, "tilescope: Cannot run %s: %s.%s\n", ts_fit(*command, SIZE_MAX),
            strerror(cause),
            cause == ENOENT && !access(*command, X_OK) && !strchr(*command, '/')
                ? " For a program in this folder, write ./ before its name."
                : "");
    return cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
}

// ts_spawn could not tie the program's life to this process's, which SIGKILL needs.
__attribute__((noreturn)) static void become_program(char **command, pid_t parent, int failure,
                                                     const struct sigaction *for_children) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, for_children, NULL);
    sigprocmask(SIG_SETMASK, &first_mask, NULL);
    int status = ts_execute(command);
    dprintf(failure, "!");
    _exit(status);
}

ts_error ts_start_program(ts_run *run, const char *agent, const char *socket_name) {
    sigset_t taken;
    struct sigaction for_children;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    for (size_t index = 0; index < TS_COUNT(PASSED_ON); index++)
        sigaddset(&taken, PASSED_ON[index]);
    // Were it ignored, the program's status would be thrown away.
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &for_children);
    sigprocmask(SIG_BLOCK, &taken, &first_mask);
    run->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    pid_t parent = getpid();
    int failure[2];
    if (run->signals < 0 || pipe2(failure, O_CLOEXEC) || (run->child = fork()) < 0)
        return ts_errorf("Cannot start the program: %s.", strerror(errno));
    if (!run->child) {
        if (!run->is_emulated)
            set_environment(run, agent, socket_name);
        become_program(run->options.command, parent, failure[1], &for_children);
    }
    close(failure[1]);
    run->could_not_start = read(failure[0], &(char){0}, 1) > 0;
    close(failure[0]);
    // The driver may close its pipe just as a dump is asked for.
    signal(SIGPIPE, SIG_IGN);
    return NULL;
}

// The terminal's own signals reach the program too, which is in the same group.
void ts_take_signals(ts_run *run) {
    for (struct signalfd_siginfo each; read(run->signals, &each, sizeof each) == sizeof each;) {
        bool has_it =
            each.ssi_code == SI_KERNEL && (each.ssi_signo != SIGHUP || getsid(0) != getpid());
        if (each.ssi_signo != SIGCHLD && !has_it && (pid_t)each.ssi_pid != run->child &&
            !run->has_ended)
            kill(run->child, (int)each.ssi_signo);
        run->is_impatient |= run->event && (each.ssi_signo == SIGINT || each.ssi_signo == SIGQUIT);
    }
    if (!run->has_ended)
        run->has_ended = waitpid(run->child, &run->wait_status, WNOHANG) == run->child;
}

void ts_exit_as_program(const ts_run *run) {
    if (WIFEXITED(run->wait_status))
        exit(WEXITSTATUS(run->wait_status));
    int number = WTERMSIG(run->wait_status);
    sigset_t all;
    fflush(NULL);
    // The program has left its own core file.
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigfillset(&all);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    raise(number);
    exit(FIRST_SIGNAL_STATUS + number);
}

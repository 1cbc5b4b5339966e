// The driver answers each debugger from a helper process. When several debuggers run warps on one
// GPU at once, a helper can miss that its warps have stopped. It then waits for ever, also after
// the others have gone or the program is killed. Only the helper's end makes the call return.
#include "targets/cuda/control/watchdog.h"

#include "base/system.h"
#include "targets/cuda/driver/readings.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int own_helper, other_debugger; // 0 if there is none.
} processes;

// A helper's arguments are the driver's library and its debugger's process id. This gives that id.
static int debugger_served_by(const char *command_file) {
    char words[4096] = {0};
    FILE *file = fopen(command_file, "re");
    if (!file)
        return 0;
    size_t size = fread(words, 1, sizeof words - 3, file);
    fclose(file);
    if (!size || strcmp(basename(words), "NvDebugAgent") != 0)
        return 0;
    const char *library = strchr(words, 0) + 1;
    return (int)strtol(strchr(library, 0) + 1, NULL, 10);
}

static void look_for_helpers(processes *found) {
    glob_t files;
    if (glob("/proc/[0-9]*/cmdline", GLOB_NOSORT, NULL, &files))
        return;
    for (char **each = files.gl_pathv; *each; each++) {
        int debugger = debugger_served_by(*each);
        if (debugger == getpid())
            found->own_helper = (int)strtol(*each + strlen("/proc/"), NULL, 10);
        else if (debugger > 0 && getpgid(debugger) >= 0) // A stuck helper outlives its debugger.
            found->other_debugger = debugger;
    }
    globfree(&files);
}

static bool rests(cuda_watchdog *watchdog) {
    enum { SECOND = 1000000000, TICK = SECOND / 5 };
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + TICK) / SECOND;
    end.tv_nsec = (end.tv_nsec + TICK) % SECOND;
    return sem_timedwait(&watchdog->stopped, &end);
}

static void give_up(int helper) {
    dprintf(STDERR_FILENO,
            "Tilescope has given up, and this program's GPU is out of reach. Use `quit`, "
            "and run it again when no other debugger is using that GPU.\n");
    // cuda-gdb would quit at its next call to the driver.
    signal(SIGPIPE, SIG_IGN);
    kill(helper, SIGKILL);
}

// With no other debugger, a long call is only a long loop, and is left alone.
static void *watch(void *context) {
    cuda_watchdog *watchdog = context;
    processes found = {0};
    uint64_t call = 0;
    bool has_warned = false, was_interrupted = false;
    for (double since = ts_now(); rests(watchdog);) {
        if (!call || call != cuda_running_call()) {
            call = cuda_running_call();
            since = ts_now();
            has_warned = false;
            continue;
        }
        double waited = ts_now() - since;
        if (!found.own_helper || !found.other_debugger)
            look_for_helpers(&found);
        if (!found.own_helper || !found.other_debugger || waited < watchdog->seconds_to_warn)
            continue;
        if (!has_warned) {
            has_warned = true;
            // An earlier Ctrl-C did not mean to end the session.
            was_interrupted = cuda_interrupted(watchdog->program);
            dprintf(
                STDERR_FILENO,
                "The driver has not answered for %.0f s. It can lose a stop when debuggers share "
                "a GPU, and process %d is another. Tilescope gives up after %.0f s%s.\n",
                waited, found.other_debugger, watchdog->seconds_to_give_up,
                was_interrupted ? "" : ", or at Ctrl-C");
        } else if (waited > watchdog->seconds_to_give_up ||
                   (!was_interrupted && cuda_interrupted(watchdog->program))) {
            give_up(found.own_helper);
            break;
        }
    }
    return NULL;
}

void cuda_start_watchdog(cuda_watchdog *watchdog) {
    sem_init(&watchdog->stopped, 0, 0);
    watchdog->is_started = cuda_start_thread(&watchdog->thread, watch, watchdog);
}

void cuda_stop_watchdog(void *context) {
    cuda_watchdog *watchdog = context;
    sem_post(&watchdog->stopped);
    if (watchdog->is_started)
        pthread_join(watchdog->thread, NULL);
    sem_destroy(&watchdog->stopped);
}

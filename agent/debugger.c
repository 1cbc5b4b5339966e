#include "agent/debugger.h"

#include "agent/hooks.h"
#include "agent/supervisor.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

ts_agent_memory *shared;
pthread_mutex_t agent_tables = PTHREAD_MUTEX_INITIALIZER;

static char shared_path[TS_AGENT_PATH_BYTES], supervisor_name[TS_AGENT_PATH_BYTES];
static long own_pid;
static bool is_passive;
static __thread bool is_inside __attribute__((tls_model("initial-exec")));

// The debugger keeps breakpoints on these two. Their bodies differ, so that they are not merged.
AGENT_EXPORT void tilescope_call_debugger(void);
__attribute__((noinline)) void tilescope_call_debugger(void) {
    __asm__ volatile("nop" ::: "memory");
}

AGENT_EXPORT void tilescope_bytes_changed(void);
__attribute__((noinline)) void tilescope_bytes_changed(void) {
    __asm__ volatile("nop\n\tnop" ::: "memory");
}

// The constructor runs before all others, so it uses nothing that another library may have wrapped.
void *agent_map_shared(uint64_t offset, size_t size) {
    long file = syscall(SYS_openat, AT_FDCWD, shared_path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    long address =
        syscall(SYS_mmap, 0L, size, (long)(PROT_READ | PROT_WRITE), (long)MAP_SHARED, file, offset);
    syscall(SYS_close, file);
    if (address == -1)
        return NULL;
    syscall(SYS_madvise, address, size, (long)MADV_DONTDUMP);
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

void *agent_read_shared(uint64_t offset, size_t size) {
    void *view = agent_map_shared(offset, size);
    if (!view)
        return NULL;
    void *copy = malloc(size);
    if (copy)
        memcpy(copy, view, size);
    munmap(view, size);
    return copy;
}

static const char *after_prefix(const char *text, const char *prefix) {
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return *prefix ? NULL : text;
}

// Takes out the two variables that the debugger added, and gives the path. The two words that this
// frees become an entry of the auxiliary vector, which some runtimes find just past the end.
static const char *restore(char **environment) {
    for (char *volatile *entry = environment; entry && *entry; entry++) {
        const char *path = after_prefix(*entry, TS_AGENT_VARIABLE);
        if (!path || entry == environment || !after_prefix(entry[-1], "LD_PRELOAD="))
            continue;
        while ((entry[-1] = entry[1]))
            entry++;
        entry[0] = (char *)AT_IGNORE; // NOLINT(performance-no-int-to-ptr)
        return path;
    }
    return NULL;
}

static void keep(char into[TS_AGENT_PATH_BYTES], const volatile char *text) {
    for (size_t index = 0; text[index] && index < TS_AGENT_PATH_BYTES - 1; index++)
        into[index] = text[index];
}

static void open_memory(void) {
    own_pid = syscall(SYS_getpid);
    ts_agent_memory *memory = agent_map_shared(0, sizeof *shared);
    if (memory)
        memory->has_started = true;
    TS_AGENT_PUBLISH(shared, memory);
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment) {
    (void)count;
    (void)arguments;
    const char *path = restore(environment);
    // Before glibc 2.34 libpthread takes the first turn, and a library may have called setenv.
    if (environ != environment)
        restore(environ);
    if (path) {
        keep(shared_path, path);
        open_memory();
        return;
    }
    for (char **entry = environment; entry && *entry; entry++) {
        const char *name = after_prefix(*entry, TS_SUPERVISOR_VARIABLE "=");
        if (name)
            keep(supervisor_name, name);
    }
}

static void become_passive(void) {
    TS_AGENT_PUBLISH(is_passive, true);
}

// A child can use CUDA only if its parent has not. Then it joins the supervisor by itself.
static void begin_child(void) {
    agent_leave_supervisor();
    if (!shared)
        return;
    if (shared->is_supervised && !shared->context_count && !shared->allocation_count &&
        !shared->asked)
        shared = NULL;
    else
        become_passive();
}

static void watch_forks(void) {
    if (getpid() != own_pid || pthread_atfork(NULL, NULL, begin_child))
        become_passive();
}

// Most of a job's processes never use CUDA, so this waits for the first call that does.
static void join_supervisor(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    AGENT_HOLD(&lock);
    if (shared || is_passive)
        return;
    if (agent_join_supervisor(supervisor_name, shared_path, sizeof shared_path))
        open_memory();
    if (shared)
        return;
    become_passive();
    agent_leave_supervisor();
    fprintf(stderr,
            "tilescope: Process %d cannot reach `tilescope run`, so it is not watched. Start one "
            "`tilescope run` on each machine, as the same user and in the same container.\n",
            getpid());
}

static bool has_debugger(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (*supervisor_name && !TS_AGENT_READ(shared))
        join_supervisor();
    return shared && !pthread_once(&once, watch_forks) && !TS_AGENT_READ(is_passive) &&
           !shared->is_abandoned;
}

bool agent_begin_work(void) {
    if (is_inside || !has_debugger())
        return false;
    is_inside = true;
    return true;
}

void agent_end_work(const bool *is_at_work) {
    if (*is_at_work)
        is_inside = false;
}

pthread_mutex_t *agent_take(pthread_mutex_t *lock) {
    pthread_mutex_lock(lock);
    return lock;
}

void agent_release(pthread_mutex_t **lock) {
    pthread_mutex_unlock(*lock);
}

bool agent_call_debugger(ts_agent_reason reason) {
    // Ctrl-C can cost the debugger a call, so one silence does not mean that it has gone.
    enum { TRIES = 8 };
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    AGENT_HOLD(&lock);
    if (!has_debugger())
        return false;
    shared->reason = reason;
    TS_AGENT_PUBLISH(shared->asked, shared->asked + 1);
    for (int attempt = 0; attempt < TRIES; attempt++) {
        if (!shared->is_supervised)
            tilescope_call_debugger();
        else if (!agent_call_supervisor())
            break;
        if (TS_AGENT_READ(shared->answered) == shared->asked)
            return true;
    }
    agent_lose_count("the debugger did not answer its agent");
    become_passive();
    return false;
}

void agent_report_change(void) {
    TS_AGENT_PUBLISH(shared->change.is_pending, true);
    tilescope_bytes_changed();
    TS_AGENT_PUBLISH(shared->change.is_pending, false);
}

void agent_tell_user(const char *sentence) {
    snprintf(shared->trouble + 1, sizeof shared->trouble - 1, "%s", sentence + 1);
    TS_AGENT_PUBLISH(shared->trouble[0], sentence[0]);
}

void agent_lose_count(const char *cause) {
    char sentence[sizeof shared->trouble];
    if (!has_debugger() || shared->has_lost_count)
        return;
    shared->has_lost_count = true;
    snprintf(sentence, sizeof sentence, "Launches have no numbers from here on, because %s.",
             cause);
    agent_tell_user(sentence);
}

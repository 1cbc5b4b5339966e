#include "targets/cuda/control/signals.h"

#include "base/text.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static ts_host_state program;
static volatile sig_atomic_t caught;
static bool is_catching, owes_interrupt;
static struct sigaction debuggers_handler;

static struct {
    bool is_set, has_fired;
    pthread_t thread;
    sem_t cancelled;
    struct timespec deadline;
} timer;

void cuda_set_program(const ts_host_state *state) {
    program = *state;
}

static void note_interrupt(int number) {
    caught = number;
}

void cuda_catch_interrupts(void) {
    caught = 0;
    is_catching = true;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESTART},
              &debuggers_handler);
}

void cuda_release_interrupts(void) {
    sigaction(SIGINT, &debuggers_handler, NULL);
    is_catching = false;
    caught = 0;
    if (owes_interrupt)
        cuda_interrupt_program();
}

// The program owns the terminal while it is being resumed, so its Ctrl-C waits there.
static bool program_has_interrupt(void) {
    FILE *status =
        program.is_remote ? NULL : fopen(ts_format("/proc/%d/status", program.pid), "re");
    if (!status)
        return false;
    uint64_t pending = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (ts_starts_with(line, "ShdPnd:") || ts_starts_with(line, "SigPnd:"))
            pending |= strtoull(strchr(line, ':') + 1, NULL, 16);
    fclose(status);
    return pending >> (SIGINT - 1) & 1;
}

bool cuda_interrupted(void) {
    return caught || program_has_interrupt();
}

// A remote program's process id means nothing here. The debugger passes its own SIGINT on.
void cuda_interrupt_program(void) {
    owes_interrupt = is_catching;
    if (!is_catching && (program.is_remote || program.pid > 0))
        kill(program.is_remote ? getpid() : program.pid, SIGINT);
}

void cuda_interrupt_soon(void) {
    cuda_interrupt_later(0.05);
}

void cuda_wake_debugger(void) {
    if (program.is_remote)
        cuda_interrupt_soon();
    else if (program.pid > 0)
        kill(program.pid, SIGURG);
}

static void *wait_and_interrupt(void *unused) {
    timer.has_fired = sem_timedwait(&timer.cancelled, &timer.deadline) != 0;
    if (timer.has_fired)
        cuda_interrupt_program();
    return unused;
}

void cuda_interrupt_later(double seconds) {
    cuda_cancel_interrupt();
    clock_gettime(CLOCK_REALTIME, &timer.deadline);
    long nanoseconds = timer.deadline.tv_nsec + (long)(seconds * 1e9);
    timer.deadline.tv_sec += nanoseconds / 1000000000;
    timer.deadline.tv_nsec = nanoseconds % 1000000000;
    sem_init(&timer.cancelled, 0, 0);
    // The debugger's signals must reach its own thread.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    timer.is_set = !pthread_create(&timer.thread, NULL, wait_and_interrupt, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!timer.is_set)
        cuda_interrupt_program();
}

bool cuda_cancel_interrupt(void) {
    if (!timer.is_set)
        return false;
    timer.is_set = false;
    sem_post(&timer.cancelled);
    pthread_join(timer.thread, NULL);
    sem_destroy(&timer.cancelled);
    return timer.has_fired;
}

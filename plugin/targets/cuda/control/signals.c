#include "targets/cuda/control/signals.h"

#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// A signal's handler belongs to the whole debugger.
static struct {
    volatile sig_atomic_t caught;
    _Atomic bool is_catching; // The timer reads it.
    bool owes_interrupt;
    struct sigaction debuggers_handler;
} ctrl_c;

static void note_interrupt(int number) {
    ctrl_c.caught = number;
}

void cuda_catch_interrupts(void) {
    ctrl_c.caught = 0;
    ctrl_c.is_catching = true;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESTART},
              &ctrl_c.debuggers_handler);
}

void cuda_release_interrupts(void *program) {
    sigaction(SIGINT, &ctrl_c.debuggers_handler, NULL);
    ctrl_c.is_catching = false;
    ctrl_c.caught = 0;
    if (ctrl_c.owes_interrupt)
        cuda_interrupt_program(program);
}

// The program owns the terminal while it is being resumed, so its Ctrl-C waits there.
static bool program_has_interrupt(const cuda_program *program) {
    if (program->is_remote)
        return false;
    char path[32]; // The watchdog's thread asks too, and has no arena.
    snprintf(path, sizeof path, "/proc/%d/status", program->pid);
    FILE *status = fopen(path, "re");
    if (!status)
        return false;
    uint64_t pending = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (ts_starts_with(line, "ShdPnd:") || ts_starts_with(line, "SigPnd:"))
            pending |= strtoull(strchr(line, ':') + 1, NULL, 16);
    fclose(status);
    return pending >> (SIGINT - 1) & 1;
}

bool cuda_interrupted(const cuda_program *program) {
    return ctrl_c.caught || program_has_interrupt(program);
}

// A remote program's process id means nothing here. The debugger passes its own SIGINT on.
static void send_interrupt(const cuda_program *program) {
    if (program->is_remote || program->pid > 0)
        kill(program->is_remote ? getpid() : program->pid, SIGINT);
}

void cuda_interrupt_program(const cuda_program *program) {
    ctrl_c.owes_interrupt = ctrl_c.is_catching;
    if (!ctrl_c.owes_interrupt)
        send_interrupt(program);
}

void cuda_interrupt_soon(cuda_program *program) {
    cuda_interrupt_later(program, 0.05);
}

void cuda_wake_debugger(cuda_program *program) {
    if (program->is_remote)
        cuda_interrupt_soon(program);
    else if (program->pid > 0)
        kill(program->pid, SIGURG);
}

bool cuda_start_thread(pthread_t *thread, void *(*work)(void *), void *context) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool is_started = !pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_started;
}

static void *wait_and_interrupt(void *context) {
    cuda_program *program = context;
    bool is_cancelled = !sem_timedwait(&program->timer.cancelled, &program->timer.deadline);
    // The wrapper that set the timer may not have returned yet, and would swallow the signal.
    while (!is_cancelled && ctrl_c.is_catching) {
        usleep(1000);
        is_cancelled = !sem_trywait(&program->timer.cancelled);
    }
    program->timer.has_fired = !is_cancelled;
    if (!is_cancelled)
        send_interrupt(program);
    return NULL;
}

void cuda_interrupt_later(cuda_program *program, double seconds) {
    cuda_cancel_interrupt(program);
    clock_gettime(CLOCK_REALTIME, &program->timer.deadline);
    long nanoseconds = program->timer.deadline.tv_nsec + (long)(seconds * 1e9);
    program->timer.deadline.tv_sec += nanoseconds / 1000000000;
    program->timer.deadline.tv_nsec = nanoseconds % 1000000000;
    sem_init(&program->timer.cancelled, 0, 0);
    program->timer.is_set = cuda_start_thread(&program->timer.thread, wait_and_interrupt, program);
    if (!program->timer.is_set)
        cuda_interrupt_program(program);
}

bool cuda_cancel_interrupt(cuda_program *program) {
    if (!program->timer.is_set)
        return false;
    program->timer.is_set = false;
    sem_post(&program->timer.cancelled);
    pthread_join(program->timer.thread, NULL);
    sem_destroy(&program->timer.cancelled);
    return program->timer.has_fired;
}

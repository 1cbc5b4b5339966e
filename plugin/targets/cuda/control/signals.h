// Ctrl-C while the debugger is inside a driver call, and ways to hand the prompt back.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

// The debugged program, as something to send signals to.
typedef struct {
    int pid;
    bool is_remote;
    struct {
        bool is_set, has_fired;
        pthread_t thread;
        sem_t cancelled;
        struct timespec deadline;
    } timer;
} cuda_program;

// Between these two, cuda_interrupted sees a Ctrl-C whether the debugger or the program got it.
void cuda_catch_interrupts(void);
// Takes a cuda_program, so that it can be given to TS_ON_EXIT.
void cuda_release_interrupts(void *program);
bool cuda_interrupted(const cuda_program *program);

// Stops the resumed program as Ctrl-C does.
void cuda_interrupt_program(const cuda_program *program);
// The same from inside a resumption: a remote program cannot be stopped before the debugger waits.
void cuda_interrupt_soon(cuda_program *program);
// Makes the debugger look for GPU events.
void cuda_wake_debugger(cuda_program *program);

// It takes no signals, because the debugger's must reach the debugger's own thread.
bool cuda_start_thread(pthread_t *thread, void *(*work)(void *), void *context);

// Interrupts the program after a while, unless cancelled. Cancelling tells whether it had.
void cuda_interrupt_later(cuda_program *program, double seconds);
bool cuda_cancel_interrupt(cuda_program *program);

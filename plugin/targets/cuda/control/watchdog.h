// Ends a driver call that will never return, because another debugger is using the GPU.
#pragma once

#include "targets/cuda/control/signals.h"

typedef struct {
    const cuda_program *program;
    double seconds_to_warn, seconds_to_give_up;
    bool is_started;
    pthread_t thread;
    sem_t stopped;
} cuda_watchdog;

// Fill in the first three members. It watches all the calls that run warps, until it is stopped.
void cuda_start_watchdog(cuda_watchdog *watchdog);
// Takes a cuda_watchdog, so that it can be given to TS_ON_EXIT.
void cuda_stop_watchdog(void *watchdog);

// Starts another program.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

// What is left zero is inherited.
typedef struct {
    const char *const *environment; // Ends with NULL.
    const char *files[3];           // Paths for standard input, output and error.
    const int *pipe;                // A descriptor for both output and error.
    const sigset_t *blocked_signals;
    bool has_own_group; // So that its own children can be ended with it.
} ts_spawn_options;

// `words` ends with NULL, and the first is looked for in PATH. Returns 0, or an errno.
int ts_spawn(const char *const *words, ts_spawn_options options, pid_t *pid);

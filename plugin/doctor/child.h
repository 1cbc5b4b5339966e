// Runs other programs, none of which can hang or crash their caller.
#pragma once

#include "base/text.h"

typedef struct {
    const char *output;  // Standard output and error together, also after a failure.
    const char *failure; // NULL after exit status 0, else such as "gave no answer in 20 s".
    bool timed_out;

    int pid, pipe; // `pid` is 0 once it has ended, and only then are the members above set.
    double seconds, deadline;
    ts_text collected;
} ts_child;

// Both arrays end with NULL. Without `environment`, the child inherits. The only error is Ctrl-C.
ts_error ts_run_child(const char *const *words, const char *const *environment, ts_child *child);
// The same in steps, for several at once.
void ts_start_child(const char *const *words, const char *const *environment, double seconds,
                    ts_child *child);
// The same for a function, which runs in a copy of this process and gives its exit status.
void ts_fork_child(int (*work)(void *context), void *context, double seconds, ts_child *child);
// Waits up to that long for its output. It ends a child whose time is up.
bool ts_child_runs(ts_child *child, int milliseconds);
void ts_end_child(ts_child *child);
// Ctrl-C in a debugger. In the shell that ends the process by itself.
ts_error ts_check_interrupt(void);

// As the shell would find it, or NULL.
const char *ts_find_program(const char *name);
// The folder that holds the tilescope program and python/, or NULL.
const char *ts_own_folder(void);

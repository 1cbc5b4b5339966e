// Runs other programs, none of which can hang or crash the doctor.
#pragma once

#include "base/text.h"

typedef struct {
    const char *output;  // Standard output and error together, also after a failure.
    const char *failure; // NULL after exit status 0, else such as "gave no answer in 20 s".
    bool timed_out;
} ts_child;

// Both arrays end with NULL. Without `environment`, the child inherits. The only error is Ctrl-C.
ts_error ts_run_child(const char *const *words, const char *const *environment, ts_child *child);
// Ctrl-C in a debugger. In the shell that ends the process by itself.
ts_error ts_check_interrupt(void);

// As the shell would find it, or NULL.
const char *ts_find_program(const char *name);
// The folder that holds the tilescope program and python/, or NULL.
const char *ts_own_folder(void);

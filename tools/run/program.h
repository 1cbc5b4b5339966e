// Starts the user's program, and stands in for it towards the shell.
#pragma once

#include "tools/run/state.h"

enum { TS_UNCHECKED_STATUS = 2, TS_FOUND_STATUS = 99 };

ts_error ts_make_run_folder(ts_run *run);
// Replaces this process. If that fails, it says why, and gives the status that a shell would.
int ts_execute(char **command);

// Its environment preloads the agent, and has the driver write dumps. From here on signals arrive
// at `run->signals`, so a launcher that ends the other ranks cannot cut a report short. It exits as
// a shell would if the program cannot be started.
ts_error ts_start_program(ts_run *run, const char *agent, const char *socket_name);
// Passes on the signals that have come, and sees whether the program has ended.
void ts_take_signals(ts_run *run);
// With its exit status, or by its signal.
__attribute__((noreturn)) void ts_exit_as_program(const ts_run *run);

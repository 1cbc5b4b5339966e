// Admits the processes whose agents connect, and answers those agents as the plugin would.
#pragma once

#include "tools/run/state.h"

// Sets the seams for that, and opens `run->listener`. Gives the name by which agents find it.
ts_error ts_listen_for_agents(ts_run *run, const char **name);
void ts_admit_process(ts_run *run);
// Its socket has something to read. False if that was its end.
bool ts_serve_process(ts_run_process *process);
// Closes its socket, and frees its memory unless there is something to explain.
void ts_dismiss_process(ts_run *run, ts_run_process *process);

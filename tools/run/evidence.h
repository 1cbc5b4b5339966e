// Notices what has gone wrong in a process, and keeps what will explain it: the program goes on
// after a fault, and its agent's memory changes. These concern the session in use.
#pragma once

#include "tools/run/state.h"

// Looks for a NaN, a failed context and an overdue launch.
void ts_look_at_process(ts_run *run, ts_run_process *process);
void ts_note_dump_begun(ts_run *run, ts_run_process *process);
// Has the driver write a dump, if a launch may be running.
void ts_ask_for_dump(ts_run *run, ts_run_process *process);

// What happens when an emulated program stops.
#pragma once

#include "targets/emulator/snapshot.h"

// The runtime has called tilescope_stop. Says whether the user should see that.
bool emu_runtime_stopped(void);
// Why, in a few words.
const char *emu_stop_words(void);
// Lets the runtime finish what it was doing, if the program has stopped inside it.
ts_error emu_settle(void);
// Resumes until the runtime itself stops. Ctrl-C asks the runtime to pause.
ts_error emu_run_to_runtime_stop(void);
// Gives the CPU to a fitting thread after a stop of the runtime's, and marks the stop as seen.
ts_error emu_accept_stop(void);
// The same while the debugger is still deciding whether to stop. It gives the reason, if it does.
ts_error emu_accept_early(bool only_catches, ts_stop_reason *accepted);
// As the program resumes, gives the scheduler the CPU if a frozen thread has it inside a statement.
ts_error emu_hold(void);
ts_error emu_after_stop(ts_stop_news *news);
ts_error emu_run_into_launch(const char **failure, ts_stop_news *news);

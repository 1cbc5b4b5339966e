// A trace prints as a thread leaves its line. But the debugger steps the focused warp off a
// breakpoint as if it had hit that, which is not so where a tile run has brought it there.
#pragma once

#include "engine/run.h"

void ts_note_tile_run(const ts_run_report *report);
// Call it when the user resumes the program.
ts_error ts_write_skipped_traces(void);

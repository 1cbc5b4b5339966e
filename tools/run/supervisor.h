// Watches the program until it ends, and ends it once something has gone wrong.
#pragma once

#include "tools/run/state.h"

// Call it before the program starts.
ts_error ts_watch_folder(ts_run *run);
void ts_supervise(ts_run *run);

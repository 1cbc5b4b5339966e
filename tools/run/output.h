// The result of a run, as text, JSON and pages.
#pragma once

#include "tools/run/state.h"

// Refuses a page that could not be written, before the program starts.
ts_error ts_check_run_page(const ts_run_options *options, const ts_origin *own);
// `own` is this process's origin, as it was at the start.
ts_error ts_print_run(ts_run *run, const ts_origin *own);

// The findings that need no dump, as JSON, and what every finding says of its launch.
#pragma once

#include "tools/run/state.h"

// Writes the members `launch` and `launched_by`, for a kernel that is one of these launches. Gives
// a phrase, such as "launch 3 of scale, made by main at a.cu:9", or NULL if there are none.
const char *ts_explain_launches(ts_run *run, const ts_run_process *process,
                                cuda_logged_launches launches, ts_json *json);
// What to do next, as a command.
const char *ts_next_after_run(const ts_run *run, const ts_run_process *process);

// `launches` are those that it may concern. Only a hang has an `age`. `no_dump` says why there is
// none, or is NULL.
const char *ts_own_finding(ts_run *run, const ts_run_process *process,
                           cuda_logged_launches launches, const ts_age *age, const char *no_dump);
// A report with no findings, for a process that has no dump.
const char *ts_empty_report(const ts_run_process *process);

// Why a breakpoint has not stopped any GPU thread.
#pragma once

#include "doctor/checks.h"

// One or two sentences that name the cause and its remedy, or say what is unknown. Never NULL.
// `location` is as it was given to `break`. It works before, during and after a run.
ts_error ts_explain_unbound(const char *location, const char **cause);

// Adds a check for the location or the breakpoint number, or with "" for each of the user's
// breakpoints that has not been hit.
ts_error ts_check_breakpoints(ts_checks *checks, const char *operand);

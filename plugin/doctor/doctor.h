// Says why GPU debugging will not work, and how to mend it.
#pragma once

#include "doctor/checks.h"

// From the shell. `program` may be NULL.
ts_error ts_examine_program(const char *program, ts_checks *checks);
// In the debugger. `operand` is a location, a breakpoint's number, or "".
ts_error ts_examine_debuggee(const char *operand, ts_checks *checks);

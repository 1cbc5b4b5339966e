// The checks of cuda-gdb and its Python.
#pragma once

#include "doctor/checks.h"

// Checks the running debugger, and in the shell the one that would be run.
ts_error ts_check_debugger(ts_checks *checks, ts_release *release);

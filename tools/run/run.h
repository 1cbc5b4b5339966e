// `tilescope run`: runs a program with no debugger, and explains how its GPU work failed.
#pragma once

#include "tilescope/error.h"

// It returns only for --help or an error. Otherwise it exits as the program did.
ts_error ts_run_program(char **words, bool *has_failure);

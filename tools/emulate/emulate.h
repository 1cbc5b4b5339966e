// `tilescope emulate`, which runs a program with the emulator's library preloaded.
#pragma once

#include "tilescope/error.h"

#include <stdbool.h>

ts_error ts_run_emulate(char **words, bool *has_failure);
// Changes this process's environment, so that the programs it starts are emulated.
ts_error ts_preload_emulator(void);

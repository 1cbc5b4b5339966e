// `tilescope emulate`, which runs a program with the emulator's library preloaded.
#pragma once

#include "tools/options.h"

extern const ts_subcommand ts_emulate_subcommand;

// Changes this process's environment, so that the programs it starts are emulated.
ts_error ts_preload_emulator(void);

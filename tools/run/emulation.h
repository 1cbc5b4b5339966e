// `tilescope run` on a machine with no GPU, where the emulator explains what it finds by itself.
#pragma once

#include "tools/run/state.h"

// Sets `is_emulated`, and says so. It refuses the options that need a GPU.
ts_error ts_choose_emulation(ts_run *run);
// Changes the environment for the program.
ts_error ts_prepare_emulation(const ts_run *run);
// Learns what the emulator has found, once the program has ended.
void ts_finish_emulation(ts_run *run);

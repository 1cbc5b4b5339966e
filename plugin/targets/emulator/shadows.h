// nvcc gives each device variable a *shadow* of the same name in host memory, which only stands for
// it in CUDA's calls. In a frame of the host, that is what a debugger prints.
#pragma once

#include "tilescope/error.h"

#include <stdint.h>

// Gives each shadow its variable's value.
ts_error emu_fill_shadows(void);
// Tells the user of each that has changed since. LLDB announces no write, so this is the first
// sign.
ts_error emu_check_shadows(void);
// The user has written these bytes. Those that lie in shadows are copied to their variables.
ts_error emu_write_through_shadows(uint64_t address, uint64_t size);

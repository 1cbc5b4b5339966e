// nvcc gives each device variable a *shadow* of the same name in host memory, which only stands for
// it in CUDA's calls. In a frame of the host, that is what a debugger prints.
#pragma once

#include "tilescope/error.h"

// Gives each shadow its variable's value.
ts_error emu_fill_shadows(void);

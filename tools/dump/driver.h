// The debugger API, answered from a dump as cuda-gdb's own reader answers it.
#pragma once

#include "tools/dump/gpu.h"

// Makes it the GPU of this session's process.
void dump_use_as_driver(const dump_gpu *gpu);

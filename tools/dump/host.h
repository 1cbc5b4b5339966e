// Stands in for the debugger, with the focus and the numbers of kernels that cuda-gdb would give.
#pragma once

#include "tools/dump/gpu.h"

// It serves a report without values, and nothing else.
void dump_use_as_host(const dump_gpu *gpu);

// Symbols from a dump's own cubins, spelt as cuda-gdb spells them.
#pragma once

#include "base/text.h"
#include "tools/dump/gpu.h"

// Source is looked for in those folders too.
ts_error dump_use_as_symbols(const dump_gpu *gpu, ts_strings folders);

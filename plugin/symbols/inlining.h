// Lines from a cubin's line table. In a -lineinfo build that has the whole chain of inlined calls,
// of which cuda-gdb shows only a part.
#pragma once

#include "code/cubin.h"
#include "tilescope/symbols.h"

// The function at an address and those inlined into it there, innermost first, by mangled names.
ts_frames ts_inline_chain(const cuda_function *function, uint64_t pc);

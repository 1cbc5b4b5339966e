// The line at an address and the chain of inlined calls, from a cubin. In a -lineinfo build,
// cuda-gdb shows only a part of that chain.
#pragma once

#include "code/cubin.h"
#include "tilescope/symbols.h"

// The function at an address and those inlined into it there, innermost first, by mangled names.
ts_error ts_inline_chain(const cuda_function *function, uint64_t pc, ts_frames *frames);
// Whether that level of the chain is an inlined function that has all its code on one line.
ts_error ts_is_inlined_line(const cuda_function *function, uint64_t pc, size_t level, bool *answer);

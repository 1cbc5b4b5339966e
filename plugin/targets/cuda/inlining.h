// The whole chain of inlined calls in a -lineinfo build, of which cuda-gdb shows only a part.
#pragma once

#include "tilescope/host.h"

void cuda_forget_inlining(void);
bool cuda_inlined_at(uint64_t pc, ts_frames *frames);

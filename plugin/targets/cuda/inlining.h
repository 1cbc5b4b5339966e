// TEMPORARY: inline chains now come from the symbols.
#pragma once

static inline void cuda_forget_inlining(void) {}
#define cuda_inlined_at(pc, frames) ((void)(pc), (void)(frames), false)

// What GPU instructions read and write.
#pragma once

#include "code/cubin.h"
#include "tilescope/effects.h"

// The first cell of each bank. The last register or predicate of a bank is a constant.
enum { CUDA_UNIFORM_CELLS = 256, CUDA_PREDICATE_CELLS = 512 };

ts_error cuda_effects_of(const cuda_function *function, ts_effects *effects);
// Of one instruction as it is, be it a gate's.
ts_effect cuda_effect_at(const cuda_function *function, uint64_t pc);
bool cuda_is_zero_cell(const cuda_function *function, uint32_t cell);

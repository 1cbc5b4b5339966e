// The decoder's answers for an address in the loaded code.
#pragma once

#include "code/sass.h"
#include "code/sass_registers.h"
#include "modules/modules.h"
#include "tilescope/target.h"

// CUDA_OTHER where there is no code.
cuda_instruction cuda_instruction_at(uint64_t pc);
// A gate is straight code that calls nothing.
ts_flow cuda_flow_at(uint64_t pc);
// As cuda_barrier_before.
uint64_t cuda_barrier_behind(uint64_t pc);
// Whether it comes to a wgmma, or to a wait for one, before it can branch.
bool cuda_needs_warpgroup(uint64_t pc);
// As cuda_keeps_registers.
bool cuda_registers_survive(uint64_t then, uint64_t now, uint32_t first, uint32_t count);

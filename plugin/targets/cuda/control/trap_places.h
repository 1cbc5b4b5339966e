// Where a trap can stand while several warps run.
//
// When resume_until ends, the driver moves back every running warp that stands just past a
// breakpoint, also one that has jumped there. That warp then runs an instruction which it had
// skipped. So a trap before a jump's target stands earlier, and warps go the rest of the way alone.
#pragma once

#include "base/map.h"

#include <stdint.h>

// `address` if that is safe. Otherwise it is the nearest safe address from which every path leads
// there without waiting, and through which every path comes. If there is none, it is `address`.
// `known` keeps what was learnt of each function, in `memory`.
uint64_t cuda_safe_trap_place(ts_arena *memory, ts_map *known, uint64_t address);

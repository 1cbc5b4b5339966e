// The addresses that threads have used, as far as their registers still tell.
#pragma once

#include "code/sass.h"
#include "tilescope/target.h"

// From the registers as they are now. False if one cannot be read.
bool cuda_read_address(const ts_tile *tile, uint32_t thread, const cuda_access *access,
                       uint64_t *address);
// Whether they still hold at `now` what the instruction at `then` used.
bool cuda_keeps_address(const cuda_access *access, uint64_t then, uint64_t now,
                        bool are_gates_idle);

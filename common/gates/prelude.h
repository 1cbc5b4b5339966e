// The variables and functions that a gated module gains. Compiled conditions may call one of them:
//
//   .func (.param .b32 ok) __tilescope_readable(.param .b64 address, .param .b32 size)
//   call.uni (%ok), __tilescope_readable, (%address, 4);
//
// It gives 1 if these bytes at a generic address lie wholly in one listed allocation or in the
// tile's own shared memory, and else 0. It exists only if some code has `reads_memory`. All active
// lanes must call it together, each with its own address.
#pragma once

#include "gates/emit.h"

// Adds what the gates of `gating` need.
void ts_add_prelude(ts_gating *gating);

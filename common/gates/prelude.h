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

// A *place* is a global address, or a shared one with TS_SHARED_TAG. The bits of a shared address
// above its offset name the tile in its cluster.
#define TS_SHARED_TAG (1LL << 62)
enum { TS_SHARED_OFFSET_BITS = 0xffffff };

// `__tilescope_line(site, slots, traces)` gives one of these in all lanes, or else each thread's
// slots among the traces.
enum { TS_LINE_TRAPS = -1, TS_LINE_PARKS = -2 };
// What `__tilescope_parked()` gives. An overdue warp is parked, and the timer has run out.
enum { TS_WARP_IS_FREE, TS_WARP_IS_PARKED, TS_WARP_IS_OVERDUE };

bool ts_has_clusters(const ts_ptx_module *module);
// Adds what the gates of `gating` need.
void ts_add_prelude(ts_gating *gating);

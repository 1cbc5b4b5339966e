// The hits that Ctrl-C has kept from being tested. Their warps still stand at the breakpoint, and
// are tested just before the program next resumes.
#pragma once

#include "tilescope/target.h"

// Replaces the earlier ones.
void ts_keep_untested_hits(const ts_hits *hits);
size_t ts_count_untested_tiles(void);
// Gives those of the threads that have not moved since, and forgets them.
ts_error ts_take_untested_hits(ts_hits *hits);

// While a stop is held, the target interrupts the program instead of resuming the GPU.
void ts_hold_stop(bool holds);
bool ts_holds_stop(void);

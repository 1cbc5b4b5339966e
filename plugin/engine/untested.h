// The hits that Ctrl-C has kept from being tested. Their warps still stand at the breakpoint, so
// the target reports that stop again in place of the next resumption, and the testing goes on.
#pragma once

#include "tilescope/target.h"

// Replaces the earlier ones.
void ts_keep_untested_hits(const ts_hits *hits);
size_t ts_count_untested_tiles(void);
// As the break filter's `repeats_stop`.
bool ts_repeat_stop(void);
// If this stop is such a repetition, it gives those of the threads that have not moved since.
ts_error ts_take_untested_hits(ts_hits *hits, bool *is_repeated);

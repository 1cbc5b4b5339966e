// What Tilescope remembers about the program between stops, and its view of the present one.
#pragma once

#include "engine/marks.h"

// They last as long as the process.
ts_marks *ts_frozen(void);
ts_marks *ts_flagged(void);

// Call first in each entry that looks at the program, and again after moving it.
ts_error ts_look(void);
// The same, for work that goes on when there is nothing to look at. The only error is Ctrl-C.
ts_error ts_try_look(bool *has_target);
// The program has ended, or another has replaced it.
void ts_end_process(void);

// The count grows whenever the program has moved or gone.
void ts_count_motion(void);
uint64_t ts_motion_count(void);

typedef struct {
    const ts_tile *tile; // NULL when the focus is on the host.
    uint32_t thread;
} ts_thread;

ts_error ts_focused_thread(ts_thread *focused);
// Fails when there is none.
ts_error ts_resident_tiles(ts_tiles *tiles);

// A GPU starts a launch's tiles in order, so an absent tile below this index has exited. Of those
// above it nothing is known. Call ts_resident_tiles first.
uint64_t ts_tiles_begun(const ts_launch *launch);
// Why a tile that is not resident cannot be used, and what to do.
ts_error ts_absence(const ts_launch *launch, uint64_t index);

// The debugger's number for the tile's launch.
ts_error ts_kernel_number(const ts_tile *tile, uint32_t *number);
// "tile 3", or "tile (1,2,0)".
const char *ts_tile_text(const ts_tile *tile);

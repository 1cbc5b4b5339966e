// The areas that a translated kernel has for one launch: its shared memory and its parameters.
#pragma once

#include "emulator/checks/access.h"

#pragma GCC visibility push(hidden)

// Nothing else is mapped this far before or after a window.
enum { TSRT_WINDOW_MARGIN = 1 << 20 };
enum { TSRT_CLUSTER_WINDOW = (TS_MOST_CLUSTER_TILES + 1) << TS_RANK_SHIFT };

// The scheduler's window, of which the areas and the debugger know. Other cores have their own.
uint8_t *tsrt_shared_window(void);
uint8_t *tsrt_new_window(size_t extent);
// Makes the areas, and lists for the scheduler the parts of the window that tiles take turns in.
void tsrt_lay_out_window(ts_emulated_launch *launch);
tsrt_area *tsrt_areas_of(const ts_emulated_launch *launch, uint32_t *count);

#pragma GCC visibility pop

// The user's choice of the kernels and tiles to check. Without one, all are checked.
#pragma once

#include "emulator/device/runtime.h"

// Decides for a launch that begins, and counts it.
void tsrt_choose_tiles(const ts_emulated_launch *launch);
bool tsrt_checks_launch(const ts_emulated_launch *launch);
// A tile that is not checked still takes part in synchronisation.
bool tsrt_checks_index(const ts_emulated_launch *launch, uint64_t tile);
static inline bool tsrt_checks_tile(const ts_resident *tile) {
    return tsrt_checks_index(tile->launch, tile->index);
}

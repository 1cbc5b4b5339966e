// The user's choice of the kernels and tiles to check. Without one, all are checked.
#pragma once

#include "emulator/device/runtime.h"

// What is not checked must still mark the memory that it writes as written.
bool tsrt_checks_launch(const ts_emulated_launch *launch);
bool tsrt_checks_tile(const ts_resident *tile);

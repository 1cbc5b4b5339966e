// Which of the emulator's threads are frozen.
#pragma once

#include "targets/emulator/link.h"

ts_error emu_freeze(const ts_frozen_set *frozen_set);
// NULL while nothing is frozen.
const ts_frozen_set *emu_frozen_set(void);
ts_mask emu_frozen_in(const ts_launch *launch, uint64_t tile);
// Sees to it that a frozen thread that has the CPU runs no instruction when the program resumes.
ts_error emu_hold_if_frozen(void);

// The emulated program's device memory.
#pragma once

#include "targets/emulator/link.h"

// The allocation that holds the address, which may have been freed. It leaves NULL for none.
ts_error emu_find_allocation(uint64_t address, const ts_emulated_allocation **found);

// Waits, spins and faults. The runtime knows them, so nothing has to be inferred from the code.
#pragma once

#include "targets/emulator/snapshot.h"

ts_error emu_waits(ts_arena *arena, const ts_tile *tile, ts_waits *waits);
ts_spin emu_spin_at(uint64_t pc);
ts_error emu_faults(ts_faults *faults);

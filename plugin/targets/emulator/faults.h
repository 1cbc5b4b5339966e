// Waits, spins and faults. The runtime knows them, so nothing has to be inferred from the code.
#pragma once

#include "targets/emulator/snapshot.h"

ts_error emu_waits(ts_arena *arena, const ts_tile *tile, ts_waits *waits);
ts_error emu_spin_at(uint64_t pc, ts_spin *spin);
// Call it at each stop. Says whether a CUDA thread has caused a fatal signal.
ts_error emu_note_signal(bool *is_fault);
ts_error emu_faults(ts_faults *faults);

// Catches on the emulator. The runtime stops for each thread that may match one.
#pragma once

#include "targets/emulator/snapshot.h"
#include "tilescope/gates.h"

// Part of the debug state. It says whether the runtime must know which tiles are wanted.
ts_error emu_write_catches(const ts_gate_requests *requests, bool *are_selective);
ts_error emu_caught(ts_caught_threads *threads);
// The size is 0 while no loaded module has a variable with that symbol.
ts_error emu_find_variable(const char *symbol, uint64_t *address, uint64_t *size);
// It leaves the call NULL if there is none. It needs no open target.
ts_error emu_take_changed_bytes(ts_changed_bytes *change);
// Has the runtime ask for the catches again before its next copy.
ts_error emu_notice_catches(void);

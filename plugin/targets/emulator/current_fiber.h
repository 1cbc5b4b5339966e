// Focus on the emulator. The focused thread has the CPU: its registers, its built-in variables and
// its tile's shared memory are in place, so the debugger's own commands act on it.
#pragma once

#include "targets/emulator/link.h"

// These two are for the host, which may call them at any time.
ts_error emu_focused_slot(ts_slot *slot, bool *is_on_device);
// NULL means the host.
ts_error emu_switch_to_slot(const ts_slot *slot);

// These take a fiber's address in the program. For NULL, the scheduler gets the CPU.
ts_error emu_switch_fiber(const ts_fiber *fiber);
// For the current fiber, the registers come from the CPU.
ts_error emu_read_fiber(const ts_fiber *address, ts_fiber *fiber);
// For an address in shared memory, a C expression that holds while the tile now in place runs. For
// any other, NULL.
ts_error emu_tile_condition(uint64_t address, const char **condition);
// Where the focused thread stood when the program stopped.
void emu_note_stop_pc(uint64_t pc);

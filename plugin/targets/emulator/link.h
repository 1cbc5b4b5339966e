// The way into an emulated program's memory.
#pragma once

#include "tilescope/emulator.h"
#include "tilescope/host.h"

// Whether the debugger's program was built by `tilescope cc`. It need not be running.
bool emu_is_present(void);
// Whether the program defines it. The address holds only while the program runs.
bool emu_symbol(const char *name, uint64_t *address);
// Reading works after ts_look, and while the runtime is being briefed.
ts_error emu_read(const void *address, void *into, size_t size);
ts_error emu_write(const void *address, const void *from, size_t size);

// The way into an emulated program's memory.
#pragma once

#include "tilescope/process.h"

// Whether the debugger's program was built by `tilescope cc`. It need not be running.
bool emu_is_present(void);
// Whether the program defines it. The address holds only while the program runs.
bool emu_symbol(const char *name, uint64_t *address);
// Call it when another program, or more code, may have been loaded.
void emu_disconnect(void);
// Reads emu_state anew, up to its large arrays. ts_look does so too.
ts_error emu_connect(void);

// These work after emu_connect.
ts_error emu_read(const void *address, void *into, size_t size);
// For the runtime's own state.
ts_error emu_write(const void *address, const void *from, size_t size);
// For what the user can print. It goes through the debugger, so that its caches stay true.
ts_error emu_write_variable(const void *address, const void *from, size_t size);

extern ts_emulator emu_state;
extern ts_emulator *emu_address; // Of the program's own.

#define EMU_POINTER(address) ((void *)(uintptr_t)(address)) // NOLINT(performance-no-int-to-ptr)

// Writes a member of emu_state to the program.
#define EMU_PUBLISH(member)                                                                        \
    emu_write(&emu_address->member, &emu_state.member, sizeof(__typeof__(emu_state.member)))
#define EMU_SET(member, value) (emu_state.member = (value), EMU_PUBLISH(member))

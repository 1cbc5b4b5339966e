// The way into an emulated program's memory.
#pragma once

#include "tilescope/process.h"

// The session's copy of the runtime's state. All entries share it, so that an outer one sees what
// a nested one has changed. It ends with the process, so keep no pointer to it across a resumption.
typedef struct {
    ts_emulator state;    // Up to its large arrays.
    ts_emulator *address; // Of the program's own.
} emu_mirror;

emu_mirror *emu_this_mirror(void);
#define emu_state (emu_this_mirror()->state)
#define emu_address (emu_this_mirror()->address)

// Call it when another program, or more code, may have been loaded.
void emu_disconnect(void);
// Reads emu_state anew. Opening the target does so too.
ts_error emu_connect(void);
// The same, where it is no error that there is no live runtime of this version.
ts_error emu_try_to_connect(bool *is_connected);

// These work after emu_connect.
ts_error emu_read(const void *address, void *into, size_t size);
// Replaces the address of a short text, unless it is NULL, with a copy of the text.
ts_error emu_read_text(const char **text);
// For the runtime's own state.
ts_error emu_write(const void *address, const void *from, size_t size);
// For what the user can print. It goes through the debugger, so that its caches stay true.
ts_error emu_write_variable(const void *address, const void *from, size_t size);

#define EMU_POINTER(address) ((void *)(uintptr_t)(address)) // NOLINT(performance-no-int-to-ptr)

// Writes a member of emu_state to the program.
#define EMU_PUBLISH(member)                                                                        \
    emu_write(&emu_address->member, &emu_state.member, sizeof(__typeof__(emu_state.member)))
#define EMU_SET(member, value) (emu_state.member = (value), EMU_PUBLISH(member))

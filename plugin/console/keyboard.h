// Waits for a key or a signal. The debugger's signal handlers are set aside meanwhile.
#pragma once

#include "tilescope/error.h"

#include <stdbool.h>
#include <wchar.h>

typedef enum {
    CONSOLE_CHARACTER,
    CONSOLE_RESIZED,
    CONSOLE_INTERRUPTED,
    CONSOLE_SUSPENDED,
    CONSOLE_ENDED, // The terminal has gone, or the debugger has been told to quit.
} console_input;

ts_error console_open_keyboard(void);
void console_close_keyboard(void);

void console_catch_signals(void);
// The debugger then gets those that it needs to know of.
void console_release_signals(void);

console_input console_read(wchar_t *character);
// After an escape character: whether it begins a key such as an arrow.
bool console_sequence_follows(void);

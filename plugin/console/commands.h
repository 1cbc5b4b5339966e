// The console lies below the `tile` commands, so the one that opens it hands them in.
#pragma once

#include "cmdline/command.h"

typedef struct {
    const ts_command *const *list; // Ends with NULL.
    ts_error (*draw_displays)(void);
    // While they are pinned, `draw_displays` and each stop print none.
    void (*pin_displays)(bool are_pinned);
} console_command_set;

// NULL while the console is closed.
extern const console_command_set *console_commands;

// NULL when there is none.
const ts_command *console_command_named(const char *name);

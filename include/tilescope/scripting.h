// What the commands for scripts ask of the debugger, beyond include/tilescope/host.h.
#pragma once

#include "base/text.h"

// What the user did to a tile breakpoint with the debugger's own commands.
typedef struct {
    bool is_enabled;
    ts_strings commands;
    const char *location; // In full: it does not depend on the current file or line.
} ts_adjustments;

typedef struct {
    // Sets the debugger's variable $tile_NAME to `word` or, if that is NULL, to `count`.
    ts_error (*set_result)(const char *name, const char *word, uint64_t count);
    ts_error (*clear_result)(const char *name);
    // Keeps the debugger's own copy of a setting up to date.
    ts_error (*show_setting)(const char *name, const char *value);

    ts_error (*selected_level)(uint32_t *answer);
    ts_error (*select_level)(uint32_t level);
    // Whether the command is known to run, end or replace the program.
    ts_error (*moves_program)(const char *command, bool *answer);
    // Runs a command that may call no function. Nothing in `output` numbers the value history.
    ts_error (*capture)(const char *command, const char **output);

    ts_error (*adjustments)(int breakpoint, ts_adjustments *adjustments);
    // It ignores the location.
    ts_error (*adjust)(int breakpoint, const ts_adjustments *adjustments);
} ts_scripting_ops;

// The binding sets it. Without a debugger, only the first three functions may be called.
extern const ts_scripting_ops *ts_scripting;

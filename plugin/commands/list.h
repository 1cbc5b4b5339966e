// Every `tile` command.
#pragma once

#include "cmdline/command.h"

// Ends with NULL.
extern const ts_command *const ts_commands[];

// NULL when there is none.
const ts_command *ts_command_named(const char *name);

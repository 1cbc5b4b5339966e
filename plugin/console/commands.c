#include "console/commands.h"

#include "cmdline/arguments.h"

const console_command_set *console_commands;

const ts_command *console_command_named(const char *name) {
    return ts_find_command(console_commands->list, name);
}

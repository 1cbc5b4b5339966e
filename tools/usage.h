// What the tables of the subcommands say, for a person and for the scripts of the build.
#pragma once

#include "tools/options.h"

// Both lists end with NULL.
const char *ts_program_help(const ts_subcommand *const *commands);
const char *ts_subcommands_json(const ts_subcommand *const *commands);
const char *ts_subcommand_help(const ts_subcommand *command);

// The console, from its opening until the user leaves.
#pragma once

#include "console/commands.h"

ts_error console_run(const console_command_set *commands);

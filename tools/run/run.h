// `tilescope run`: runs a program with no debugger, and explains how its GPU work failed.
#pragma once

#include "tools/options.h"

extern const ts_subcommand ts_run_subcommand;

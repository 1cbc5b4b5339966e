// `tilescope report`.
#pragma once

#include "tools/options.h"

extern const ts_subcommand ts_report_subcommand;

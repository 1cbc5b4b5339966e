// `tilescope cc`.
#pragma once

#include "tools/options.h"

extern const ts_subcommand ts_cc_subcommand;

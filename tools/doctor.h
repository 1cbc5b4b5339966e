// `tilescope doctor`.
#pragma once

#include "tools/options.h"

extern const ts_subcommand ts_doctor_subcommand;

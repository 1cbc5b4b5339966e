// The race detector in the program. include/tilescope/races.h has the rest.
#pragma once

#include "tilescope/target.h"

// Describes the hazard that the program has just stopped for.
ts_error emu_explain_race(const char **explanation);
// As ts_sync_race_detector, after emu_connect.
ts_error emu_sync_race_detector(void);

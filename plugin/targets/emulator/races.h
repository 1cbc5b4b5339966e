// The race detector in the program. include/tilescope/races.h has the rest.
#pragma once

#include "tilescope/target.h"

// Describes the hazard that the program has just stopped for.
ts_error emu_explain_race(const char **explanation);
// All that the program has met so far.
ts_error ts_account_for_hazards(ts_hazard_accounts *accounts);

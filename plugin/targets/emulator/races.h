// What the emulator's target asks of `tile races`.
#pragma once

#include "tilescope/target.h"

// Writes the user's choices into the program: before its first kernel, and after each stop.
ts_error ts_configure_race_detector(void);
// Describes the hazard that the program has just stopped for.
const char *ts_explain_race(void);
// All that the program has met so far.
ts_error ts_account_for_hazards(ts_hazard_accounts *accounts);

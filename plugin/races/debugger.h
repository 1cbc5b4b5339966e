// What the emulator's target asks of `tile races`.
#pragma once

#include "tilescope/error.h"

// Writes the user's choices into the program: before its first kernel, and after each stop.
ts_error ts_brief_race_detector(void);
// Describes the hazard that the program has just stopped for.
const char *ts_explain_race(void);

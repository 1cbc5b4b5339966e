// What Tilescope asks of a target's race detector. It is apart from target.h because the user
// chooses before the program runs, and reads the findings after it has ended.
#pragma once

#include "tilescope/error.h"
#include "tilescope/hazards.h"

#include <stddef.h>

typedef struct {
    ts_hazard *items; // They last until the current entry returns.
    size_t count;
    uint64_t unlisted; // Hazards that were met when the list was full.
    uint32_t ignored;  // A bit for each kind that is not looked for.
    ts_hazard_tally tally;
    bool has_run;
} ts_race_findings;

// TS_ERROR_UNSUPPORTED, with the remedy, if this inferior's program has no race detector.
// Before `run`, `is_wanted` turns the detector on for the runs that follow.
ts_error ts_require_race_detector(bool is_wanted);
// The user's choices for this inferior. They reach the program whenever it resumes.
ts_hazard_choices *ts_race_choices(void);
// Gives the choices to the program now, and fetches its findings. It needs an open target.
ts_error ts_sync_race_detector(void);
// Those of the current or the last run. They are fetched whenever a kernel that met hazards ends.
ts_race_findings ts_latest_race_findings(void);

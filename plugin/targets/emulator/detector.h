// The race detector in the program, as `tile races` sees it.
#pragma once

#include "base/memory.h"
#include "tilescope/hazards.h"

// They outlast the program, and reach it at each briefing.
extern ts_hazard_choices ts_race_choices;

typedef struct {
    TS_LIST(ts_hazard) hazards;
    uint64_t unlisted;
    uint32_t ignored_by_environment;
    bool has_run;
} ts_race_findings;

// As of the last briefing. The program asks for one when a kernel that met hazards ends.
extern ts_race_findings ts_latest_findings;

// Why this program cannot be checked, and what to do instead. NULL if it can.
ts_error ts_require_race_detector(void);

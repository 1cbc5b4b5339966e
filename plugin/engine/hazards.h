// The race detector's hazards, as triage and reports show them.
#pragma once

#include "engine/triage.h"

ts_frames ts_hazard_frames(const ts_hazard *hazard, const ts_hazard_stack *stack);
ts_finding ts_hazard_finding(const ts_hazard *hazard, size_t number);
// Says what was suppressed, or left out of the check or the list.
void ts_add_hazard_tally(ts_triage *triage, const ts_hazard_tally *tally, uint64_t unlisted);

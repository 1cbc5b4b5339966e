// The race detector's hazards, as triage and reports show them.
#pragma once

#include "engine/triage.h"

ts_frames ts_hazard_frames(const ts_hazard *hazard, const ts_hazard_stack *stack);
ts_finding ts_hazard_finding(const ts_hazard *hazard, size_t number);

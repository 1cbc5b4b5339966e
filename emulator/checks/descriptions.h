// Turns a finding into the record that debuggers and reports read.
#pragma once

#include "emulator/checks/findings.h"

// It needs a large stack.
void tsrt_describe(const tsrt_finding *finding, ts_hazard *hazard);
// The side, with what it leaves to the finding's launch.
tsrt_reported_access tsrt_completed(const tsrt_finding *finding, tsrt_reported_access access);
ts_hazard_string tsrt_add_string(ts_hazard *hazard, const char *string);

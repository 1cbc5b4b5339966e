// Makes each process's report: its dump's, with what the agent knows added to the findings.
#pragma once

#include "tools/run/state.h"

void ts_write_process_reports(ts_run *run);

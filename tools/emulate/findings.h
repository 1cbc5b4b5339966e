// An emulated process's record, as the findings that `tile triage` would give.
#pragma once

#include "engine/triage.h"
#include "tools/emulate/records.h"

// "fault", "failed-call", "deadlock", "nan", "hang" or TS_NOT_CHECKED.
const char *ts_failure_kind(const ts_emulated_failure *failure);
// One of its messages, on one line.
const char *ts_paragraph_of(const char *message);
// Its failures in their order, and then its hazards.
ts_triage ts_emulated_triage(const ts_emulated_process *process);
// The JSON of a report. `title` may be NULL.
const char *ts_emulated_report(const ts_origin *origin, const ts_triage *triage, const char *title);
// "found 2 hazards and 1 fault.", or what was looked for and not found.
const char *ts_emulated_summary(const ts_emulated_process *process);
// The same with the name of its program.
const char *ts_emulated_title(const ts_emulated_process *process);
// Prints the findings that their processes have not, or not where the user sees them.
void ts_print_unheard(const ts_emulated_processes *processes);

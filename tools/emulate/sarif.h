// Findings in SARIF 2.1.0, the format that code scanning services take.
#pragma once

#include "engine/triage.h"

// A finding with no line is put at `program`.
const char *ts_sarif(const ts_triage *triage, const char *program);

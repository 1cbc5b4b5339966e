// The parts of `tile report` that need no variables, for a program that reads a dump by itself.
#pragma once

#include "render/page/report.h"

// Fills in all but the origin, the selectors, the tables and the arrays. It needs an open target.
ts_error ts_gather_report(const ts_selector *selector, ts_report *report);
// One object on one line.
ts_error ts_encode_report(const ts_report *report, ts_report_extent extent, const char **json);

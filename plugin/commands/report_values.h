// The tables and arrays of a report.
#pragma once

#include "cmdline/command.h"
#include "render/page/report.h"

// Of the call's expressions and the displays, or else the autos. Read the grid state first.
// What the user did not name in this call cannot fail it, and is noted as left out.
ts_error ts_gather_values(const ts_call *call, ts_report *report);

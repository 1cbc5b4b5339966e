// The source around the places that findings name.
#pragma once

#include "render/page/report.h"

// Fills in the report's listing from its triage, and says which files it had to leave out.
void ts_list_source_of_findings(ts_report *report);

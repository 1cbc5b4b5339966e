// The race detector's hazards, for `tile races` and `tile triage`.
#pragma once

#include "render/json.h"
#include "tilescope/hazards.h"

void ts_json_hazard(ts_json *json, const char *key, const ts_hazard *hazard);
// Its members.
void ts_json_tally(ts_json *json, const ts_hazard_tally *tally);

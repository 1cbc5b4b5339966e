// The stops of catches that the host makes, and what scripts can ask of any catch's stop.
#pragma once

#include "engine/catches.h"
#include "render/json.h"

// The host has hit this catch's breakpoint, because a copy or a launch has changed watched bytes.
bool ts_should_stop_for_change(int number);
// After a stop has been announced: says what has changed, and where the host is.
ts_error ts_report_changes(void);

// Keeps the JSON of the catch that the program has stopped for. NULL says that there is none.
void ts_remember_catch(const char *json);
// The member `catch`.
void ts_json_latest_catch(ts_json *json);
// For a tile run.
ts_error ts_explain_catch(const ts_match *match, const char **explanation);

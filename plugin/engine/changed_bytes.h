// A change to the bytes of a write catch that no gate saw: a copy made it, or a launch without
// gates.
#pragma once

#include "engine/catches.h"

// Leaves NULL if the change is known not to match its catch.
ts_error ts_match_change(const ts_changed_bytes *change, const ts_catch_event **event);

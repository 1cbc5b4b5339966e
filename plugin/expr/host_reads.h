// What the debugger reads where the target cannot. It is never asked to compute.
#pragma once

#include "tilescope/host.h"

// The text names a variable, a part of one, or its address. The only error is Ctrl-C: any other is
// the reason why the value is unavailable.
ts_error ts_value_by_host(ts_viewpoint viewpoint, const char *text, ts_value *value);

// What the debugger reads where the target cannot. It is never asked to compute.
#pragma once

#include "tilescope/host.h"

// NULL, or why those bytes are unavailable. After Ctrl-C the reason is ts_interrupted.
const char *ts_read_by_host(ts_slot slot, ts_space space, uint64_t address, uint8_t *into,
                            uint32_t size);
// The text names a variable, a part of one, or its address.
ts_value ts_value_by_host(ts_viewpoint viewpoint, const char *text);

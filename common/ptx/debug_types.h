// The types in PTX's debug information.
#pragma once

#include "ptx/debug_info.h"

// The type that a node is, or that a variable or an enumerator has. Each pointer's `element` is
// what it points to. What cannot be read is opaque.
const ts_type *ts_debug_type(ts_debug_info *info, ts_debug_node *node);

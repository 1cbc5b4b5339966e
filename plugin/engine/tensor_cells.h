// A tensor's matrix as the cell of a table.
#pragma once

#include "engine/tiles.h"

// Replaces a value that is a cute::Tensor with nested arrays of its elements. Any other stays.
ts_error ts_expand_tensor(ts_arena *arena, ts_thread owner, ts_value *value);

// Types that outlast the entry in which the debugger described them.
#pragma once

#include "base/memory.h"
#include "tilescope/type.h"

// What lies behind more pointers than `pointers` becomes an opaque type with no size.
const ts_type *ts_keep_type(ts_arena *arena, const ts_type *type, uint32_t pointers);

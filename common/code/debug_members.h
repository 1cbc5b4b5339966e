// The member of a variable that lies at an offset, from the debug information of a -G cubin.
#pragma once

#include "code/cubin.h"

// ".gates.full[2]", or "" for the variable itself: the outermost part that begins at the offset
// and has that size. NULL if there is none.
const char *cuda_member_at(const cuda_module *module, const char *symbol, uint64_t offset,
                           uint64_t size);

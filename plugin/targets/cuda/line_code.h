// TEMPORARY: the engine now calls symbols/line_code.h by itself.
#pragma once

#include "tilescope/symbols.h"

static inline void cuda_forget_line_code(void) {}
#define cuda_correct_line(file, line, addresses) ((void)(file), (void)(line), (addresses) && false)

// The program's device functions, and the safepoints in them.
#pragma once

#include "targets/emulator/link.h"

// TS_ERROR_NOT_FOUND outside device code.
ts_error emu_function_at(uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step);
ts_error emu_is_device_code(uint64_t pc, bool *answer);
ts_error emu_is_safepoint(uint64_t pc, bool *answer);

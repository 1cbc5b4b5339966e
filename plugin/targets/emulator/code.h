// The program's device functions, and the sites in them.
#pragma once

#include "targets/emulator/link.h"

void emu_forget_code(void);
bool emu_function_at(uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step);
bool emu_is_device_code(uint64_t pc);
bool emu_is_site(uint64_t pc);

// Keeps gates from costing a kernel so many registers that fewer of its warps fit on an SM.
#pragma once

#include "gates/emit.h"

// The most registers with which as many warps fit as with these.
uint32_t ts_register_limit(uint32_t registers);
// The current function is a kernel.
void ts_limit_registers(ts_gating *gating);
// Makes the functions that kernels call obey those limits too. Call it once for the module.
void ts_limit_callees(ts_gating *gating);

// The gates for write and read catches.
#pragma once

#include "gates/emit.h"

// For the current function, and for those of the two kinds that the module is to have.
void ts_gate_accesses(ts_gating *gating);

// The gates of `tile catch nan` and `tile catch inf`.
#pragma once

#include "gates/emit.h"

// Call it once for the whole module. It changes the gating's current function.
void ts_gate_floats(ts_gating *gating);
// The kinds, by 1 << ts_gate_kind, for which a function has instructions that no gate can test.
uint32_t ts_float_blindness(const ts_ptx_function *function);

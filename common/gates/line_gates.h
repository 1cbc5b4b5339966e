// The gates for breakpoints and traces: at lines, and at the entries of kernels.
#pragma once

#include "gates/emit.h"

// For the whole module. They come before any other gate at the same place.
void ts_gate_lines(ts_gating *gating);

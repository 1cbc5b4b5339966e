// Gates that bring the debugger back to a warp that spins.
#pragma once

#include "gates/emit.h"

// Adds a gate before each backward branch of the current function, unless a line gate covers it or
// the loop is short. Each cycle has such a branch.
void ts_gate_loops(ts_gating *gating);
// Marks in `has_timer` the line gates that can do the job instead, by statement.
void ts_time_line_gates(ts_gating *gating, const bool *has_line_gate, bool *has_timer);
// Ends a gate with the test of the timer.
void ts_test_timer(ts_gate *gate, const char *trap_suffix);

// The lines of traces whose threads did not stop, but wrote records at a gate. None of these needs
// an open target.
#pragma once

#include "engine/breakpoints.h"
#include "tilescope/gates.h"

// Whether a record is enough to tell if its thread is chosen. If not, the trace must stop threads.
bool ts_can_trace_at_gate(const ts_tile_breakpoint *trace);
// Keeps the line, if the trace's sets choose it, until ts_write_gate_traces in the same entry.
void ts_add_gate_trace(const ts_traced_thread *line);
// Writes and counts them. Its error says how many lines were lost, and must be shown.
ts_error ts_write_gate_traces(void);

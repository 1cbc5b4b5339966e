// A thread that stands in a gate, or in a function that one has called, is shown at that gate.
#pragma once

#include "tilescope/target.h"

// In a gate, or in what it brings with it, but not at its start. No step ends there.
bool ts_is_inside_gate(uint64_t pc);
// Whether only the call stack can tell where a thread at `pc` is shown.
bool ts_may_serve_gate(uint64_t pc);

typedef struct {
    uint32_t calls; // How many of its innermost calls are the gate's.
    uint64_t pc;
} ts_shown_place;

// Of a thread at `pc`, with these return addresses.
ts_shown_place ts_shown_place_at(uint64_t pc, const uint64_t *returns, uint32_t depth);
ts_error ts_shown_place_of(const ts_tile *tile, uint32_t thread, ts_shown_place *place);
// The debugger's innermost frame that is not a gate's.
ts_error ts_shown_level(const ts_tile *tile, uint32_t thread, uint32_t *level);

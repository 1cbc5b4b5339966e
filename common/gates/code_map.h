// Tells the gates' machine code from the program's own. It needs only the cubin, so it also works
// on a dump. The PTX that the cubin keeps marks site N with labels, each on a line of its own:
//
//   $ts_begin_N   its first instruction        $ts_trap_N   each `brkpt` of the site
//   $ts_end_N     past its last instruction    $ts_park_N   the loop in which warps park
//
// A letter follows the number of `$ts_begin_N`, for its kind: e, l, o, w, r or f. Several traps of
// one site differ by a further suffix. The functions that gates call begin with `__tilescope_`.
#pragma once

#include "code/cubin.h"
#include "gates/site.h"

typedef struct {
    enum { TS_OWN_CODE, TS_IN_GATE, TS_IN_GATE_FUNCTION } where;
    // The rest is for TS_IN_GATE.
    uint32_t site;
    ts_site_kind kind;
    uint64_t begin;     // The address of the gate's first instruction.
    uint64_t end;       // With -G, the address at which every way through it comes out. Else 0.
    bool is_after_trap; // A warp stands here once it has run a trap, also in a gate's function.
    bool is_timer_trap; // That trap was for the timer, in a loop or while the warp was parked.
} ts_gate_position;

bool ts_is_gated(const cuda_module *module);
// The address of TS_GATE_CONTROL, or 0.
uint64_t ts_gate_control_of(const cuda_module *module);
// It is quick after the first call for a module, and free for one that has no gates.
ts_gate_position ts_gate_at(const cuda_function *function, uint64_t pc);

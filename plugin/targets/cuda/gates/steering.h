// The debugger's copy of the memory that steers each gated module.
#pragma once

#include "gates/code_map.h"
#include "targets/cuda/gates/agent_link.h"
#include "targets/cuda/gates/loading.h"

typedef struct {
    cuda_gated_instance instance;
    const cuda_gated_build *build;
    ts_map entry_sites;   // By kernel symbol.
    uint32_t ruled_slots; // Those whose rules are filled in.
    // What the GPU is to have, and what it has.
    ts_gate_switches switches, written_switches;
    ts_gate_control *control, *written;
} cuda_steering;

typedef TS_LIST(cuda_steering *) cuda_steerings;

// Of the modules that are loaded now.
cuda_steerings cuda_list_steerings(void);
// Of all that the process has had, since the ring may still hold their records.
cuda_steerings cuda_all_steerings(void);
// NULL for a module that has no gates, or has not been launched.
cuda_steering *cuda_steering_of(const cuda_module *module);
// -1 when that kernel has no entry gate.
int64_t cuda_entry_site(cuda_steering *steering, const char *kernel);

// Makes the copy say that no gate does anything.
void cuda_clear_steering(cuda_steering *steering);
// Writes what has changed, and restarts the timer. The GPU must be stopped.
ts_error cuda_write_steering(cuda_steering *steering);

typedef struct {
    ts_gate_position at;
    cuda_steering *steering; // It may be NULL even in a gate.
} cuda_gate_place;

ts_error cuda_find_gate(uint64_t pc, cuda_gate_place *gate);
// The same, but a thread in a gate's function counts as being in the gate that called it.
ts_error cuda_gate_of_thread(const ts_tile *tile, uint32_t thread, cuda_gate_place *gate);

static inline bool cuda_is_line_gate(const cuda_gate_place *gate) {
    return gate->at.where == TS_IN_GATE && gate->at.kind == TS_SITE_LINE && gate->steering;
}

// Whether a warp that stands here has been chosen, and will jump to the line's address next.
static inline bool cuda_goes_back(const cuda_gate_place *gate) {
    return cuda_is_line_gate(gate) && gate->at.is_after_trap && !gate->at.is_timer_trap;
}

// Sets the gates for what is requested now, and says which real breakpoints they make unnecessary.
#pragma once

#include "targets/cuda/gates/steering.h"

typedef struct {
    // For warps that the user moves, with every real breakpoint in: line gates do not stop them.
    bool lets_lines_pass;
    bool times_loops;
    double timer_seconds; // For loops, and for parked warps.
} cuda_arming_options;

// A kernel whose entry gate looks for the tiles that a request wants.
typedef struct {
    const ts_gate_request *request;
    const char *kernel;
} cuda_entry_watch;

// It lasts for the entry.
typedef struct {
    ts_gate_requests requests;
    ts_addresses served;   // No breakpoint is needed at these.
    ts_addresses by_entry; // These need one only while a tile that an entry gate chose is resident.
    // In optimised code these come before their entry gate's trap, which stands in for them.
    ts_addresses early;
    ts_addresses stopping_lines; // The line gates that can trap.
    TS_LIST(cuda_entry_watch) watches;
} cuda_arming;

// The device must be stopped. With no agent it does nothing.
ts_error cuda_arm_gates(uint32_t device, cuda_arming_options options, cuda_arming *arming);
// On every device.
ts_error cuda_disarm_gates(void);
// Whether a gate of this process has ever been armed.
bool cuda_gates_may_trap(void);

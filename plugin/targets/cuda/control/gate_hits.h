// Turns the traps of gates into what cuda-gdb knows: hits of its own breakpoints.
#pragma once

#include "targets/cuda/control/gate_traps.h"

// Excuses the warps that stand on a breakpoint which a line gate has just taken over.
ts_error cuda_excuse_earlier_hits(cuda_control *control, uint32_t device,
                                  const cuda_arming *arming);
// `stays` says that cuda-gdb has been told of a stop, and the device must stay suspended. Else the
// addresses whose breakpoints must be in for this resumption are taken out of `arming->served`.
ts_error cuda_deliver_gate_hits(cuda_control *control, uint32_t device, cuda_arming *arming,
                                bool *stays);
// Has the debugger ask about a stop here, with no real breakpoint.
ts_error cuda_expect_catch_stop(cuda_control *control, const ts_addresses *addresses);

// The slots of the warps that have been run back to a line, and so have hit its breakpoint.
uint64_t cuda_brought_warps(const cuda_control *control, uint32_t device, uint32_t sm);
// Corrects the hits of one tile for gates, and adds them to `hits`.
ts_error cuda_add_gated_hit(cuda_control *control, ts_hit hit, ts_hits *hits);
// The target's operation.
void cuda_note_match(const ts_tile *tile, const ts_mask *threads);

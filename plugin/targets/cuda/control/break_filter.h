// Gets to the few tiles that a tile breakpoint wants, without a stop for each of the others.
#pragma once

#include "targets/cuda/control/state.h"
#include "targets/cuda/gates/arming.h"

// True when a wanted tile has stopped, and the device must stay suspended. Else the device is ready
// for its real resumption, which begins a wave.
bool cuda_resume_filtered(cuda_control *control, uint32_t device, const cuda_arming *arming);
// Takes out the breakpoints that gates make unnecessary.
void cuda_take_out_served(cuda_control *control, uint32_t device, const cuda_arming *arming);
// Trades one of cuda-gdb's breakpoints for traps at the entries, if it wants only some tiles.
void cuda_divert_breakpoint(cuda_control *control, uint32_t device, uint64_t address);

// These two need no entry.

// The device has stopped: whether that is known to be only for those traps.
bool cuda_stop_is_only_ours(cuda_control *control);
// Puts the breakpoints back as cuda-gdb believes them to be.
void cuda_end_wave(cuda_control *control);

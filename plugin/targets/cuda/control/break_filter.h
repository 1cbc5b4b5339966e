// Gets to a few chosen tiles quickly. Their breakpoint would stop every warp at every pass, so it
// is taken out while the device runs, and a trap at the kernel's entry stops each wave of tiles
// once. A chosen tile that has begun is then run alone, with the breakpoint back in.
#pragma once

#include "tilescope/target.h"

void cuda_set_break_filter(const ts_break_filter *break_filter);
bool cuda_has_break_filter(void);

// True when a chosen tile has stopped, and the device must stay suspended. Else the device is ready
// for its real resumption, which begins a round.
bool cuda_resume_filtered(uint32_t device);
// Trades one of cuda-gdb's breakpoints for traps at the entries, if it is for chosen tiles.
void cuda_divert_breakpoint(uint32_t device, uint64_t address);
// The device has stopped: whether that was only for those traps.
bool cuda_stop_is_only_ours(void);
// The debugger has seen the device stopped, so the next resumption must search for chosen tiles.
void cuda_forget_waves_to_skip(void);
// Puts the breakpoints back as cuda-gdb believes them to be.
void cuda_end_wave(void);
// The same when there is no device left to tell.
void cuda_forget_wave(void);

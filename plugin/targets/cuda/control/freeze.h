// Keeps frozen warps still when cuda-gdb resumes the device. No breakpoint can hold a warp for
// long, so the device stays suspended and the other warps are run SM by SM.
#pragma once

#include "targets/cuda/control/traps.h"
#include "tilescope/target.h"

ts_error cuda_freeze(const ts_frozen_set *frozen_set);
bool cuda_is_freezing(void);
bool cuda_warp_is_frozen(const ts_tile *tile, uint32_t warp);
// Makes sure that no frozen tile of this tile's launch can begin unseen.
ts_error cuda_guard_queue(cuda_traps *traps, const ts_tile *tile);

// False when the device has nothing frozen, and should really be resumed.
bool cuda_resume_around_frozen(uint32_t device);
// The host has stopped.
void cuda_note_host_stop(void);

// To be shown once the debugger has announced its next stop.
void cuda_explain_next_stop(const char *explanation);
// Takes that explanation, or NULL.
const char *cuda_take_explanation(void);

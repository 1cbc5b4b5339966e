// Finds the loops in which a warp could wait for ever, because the driver cannot interrupt one.
#pragma once

#include "base/map.h"
#include "targets/cuda/sass.h"
#include "tilescope/target.h"

typedef struct {
    uint64_t back_edge;
    // It reads a clock or a volatile, so it may be waiting even while its registers change.
    bool polls;
} cuda_loop;

// Zero-initialise one to use it.
typedef struct {
    ts_map functions;
    TS_LIST(cuda_loop) loops;
} cuda_survey;

// Adds the loops of the function at this address, and of all that it calls directly.
void cuda_survey_code(cuda_survey *survey, uint64_t pc);

// What the innermost loop around this address waits for, if that is all that it does.
ts_spin cuda_spin_at(uint64_t pc);

// An instruction of the kernel that is never run, or 0.
uint64_t cuda_dead_end(uint64_t entry);
// The kernel's last exit, or 0.
uint64_t cuda_last_exit(uint64_t entry);

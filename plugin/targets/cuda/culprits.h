// Finds the addresses of a faulting access, and the threads whose addresses are bad.
#pragma once

#include "tilescope/target.h"

// What the GPU says was wrong with an access.
typedef enum {
    CUDA_UNMAPPED,
    CUDA_MISALIGNED,
    CUDA_PAST_PEER, // Outside the shared memory of another tile of the cluster.
    CUDA_NO_PEER,   // That tile is not there.
    CUDA_OTHER_FLAW,
} cuda_flaw;

ts_error cuda_find_culprits(ts_fault *fault, cuda_flaw flaw);

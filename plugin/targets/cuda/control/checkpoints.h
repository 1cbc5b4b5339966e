// The places at which a drive stops the warps of a kernel that has mbarriers or clusters, and what
// a stop at each one means.
#pragma once

#include "targets/cuda/loops.h"

typedef enum {
    CUDA_MAIN_LOOP,     // The back edge of a loop that does a pipeline's work.
    CUDA_MBARRIER_LOOP, // That of one which only waits for an mbarrier.
    CUDA_POLLING_LOOP,  // That of any other that may be waiting.
    CUDA_TILE_BARRIER,  // Also one at which a warp only arrives.
    CUDA_PAST_CLUSTER_BARRIER,
} cuda_checkpoint_kind;

typedef struct {
    uint64_t address;
    cuda_checkpoint_kind kind;
    // Of a barrier: the back edge of the outermost loop around it that never polls, or 0.
    uint64_t plain_loop;
} cuda_checkpoint;

// Zero-initialise one to use it.
typedef struct {
    TS_LIST(cuda_checkpoint) list;
    bool has_mbarriers;
    bool may_signal_peers;     // It may complete an mbarrier of another tile.
    bool has_barrier_arrivals; // A warp can arrive at a barrier and go on, as with bar.arrive.
    bool polls_with_cluster;   // A loop that polls memory also passes the cluster barrier.
    ts_map functions;
} cuda_checkpoints;

// Adds those of the function at this address, and of all that it calls directly. The survey must
// have their loops.
void cuda_find_checkpoints(cuda_checkpoints *checkpoints, const cuda_survey *survey, uint64_t pc);
// NULL when there is none.
const cuda_checkpoint *cuda_checkpoint_at(const cuda_checkpoints *checkpoints, uint64_t address);

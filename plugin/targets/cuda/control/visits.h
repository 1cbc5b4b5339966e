// What each warp held when a drive last found it at each address, which tells a wait from work.
#pragma once

#include "base/map.h"
#include "tilescope/target.h"

// One warp at one address.
typedef struct {
    bool is_recorded;
    uint64_t fingerprint; // Of its active lanes, and the registers of the first.

    // These are the drive's. The last two are its counts at the time.
    bool is_blocked; // It stood here without a trap, because it could not run.
    uint64_t progress, cluster_chances;
} cuda_visit;

// Zero-initialise one to use it.
typedef struct {
    ts_map places, states;
} cuda_visits;

typedef enum { CUDA_FIRST_VISIT, CUDA_SAME_AS_BEFORE, CUDA_CHANGED } cuda_recurrence;

// For the warp where it now stands. It is never NULL.
cuda_visit *cuda_visit_of(cuda_visits *visits, const ts_tile *tile, uint32_t warp);
ts_error cuda_record_visit(cuda_visits *visits, const ts_tile *tile, uint32_t warp,
                           bool with_uniform_registers, cuda_recurrence *seen);
// Whether this is the first call that finds the warp here with what was just recorded.
bool cuda_is_new_state(cuda_visits *visits, const ts_tile *tile, uint32_t warp);

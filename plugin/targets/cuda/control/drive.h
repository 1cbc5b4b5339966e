// Runs chosen warps, one SM at a time, without ever resuming the device.
#pragma once

#include "targets/cuda/control/guards.h"
#include "targets/cuda/control/state.h"
#include "targets/cuda/control/visits.h"

typedef struct cuda_drive cuda_drive;

// Set the members of the first group, and zero the rest.
struct cuda_drive {
    cuda_control *control;
    cuda_traps traps;
    // Whether this warp, by its position in the tile, should move on.
    bool (*wants)(const cuda_drive *drive, const ts_tile *tile, uint32_t warp);
    void *context;
    double timeout_seconds;
    bool is_users; // A tile run, which plants every breakpoint and so needs no line gate.
    cuda_guards guards;

    // TS_REACHED until something ends the drive.
    ts_outcome outcome;
    ts_mask stopped_threads; // The threads that ended it, in their tiles.
    uint64_t waiting_pc;     // For TS_NO_PROGRESS, where some warp waits.
    bool timed_out;
    double loop_seconds; // If a loop gate has ended the drive, how long the loop was given.

    cuda_visits visits;
    bool any_waiting, any_change;
    bool are_gates_set;
    ts_map departing;
    double last_progress;
    uint64_t trapped_warps; // A count, over all rounds.

    // These matter only with checkpoints.
    bool has_advanced;    // In this pass some warp did more than go round its wait again.
    uint32_t idle_passes; // The passes in a row in which none did.
    // Counts the progress, and the chances that the cluster barrier has had to open.
    uint64_t progress, cluster_chances;
};

// Why a parked warp does not go on. A later one explains a stall better.
typedef enum {
    CUDA_UNHINDERED,
    CUDA_AT_CLUSTER_BARRIER,
    CUDA_HELD_AT_BARRIER,
    CUDA_AWAITS_MBARRIER,
    CUDA_SPINS,
    CUDA_CANNOT_RUN, // The driver refuses it, or cannot get it over a wait.
} cuda_hindrance;

cuda_hindrance cuda_hindrance_of(cuda_drive *drive, const ts_tile *tile, uint32_t warp);
bool cuda_is_at_cluster_barrier(uint64_t pc);

// Warps that begin on these breakpoints will not stop for them before they have moved.
ts_error cuda_note_departures(cuda_drive *drive, const ts_tile *tile,
                              const ts_addresses *addresses);
// Guards the loops that this tile can reach. Call it after planting goals and breakpoints.
ts_error cuda_guard_loops(cuda_drive *drive, const ts_tile *tile);
// Runs the SM's wanted warps towards `until`, till none is wanted, or each is waiting for others.
// For 0 they have no goal.
ts_error cuda_drive_sm(cuda_drive *drive, uint32_t sm, uint64_t until);
// After a pass over the SMs: whether warps are waiting, and another pass could help them.
bool cuda_drive_again(cuda_drive *drive);

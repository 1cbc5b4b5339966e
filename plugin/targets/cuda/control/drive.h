// Runs chosen warps, one SM at a time, without ever resuming the device.
#pragma once

#include "targets/cuda/control/state.h"
#include "targets/cuda/loops.h"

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

    // TS_REACHED until something ends the drive.
    ts_outcome outcome;
    ts_mask stopped_threads; // The threads that ended it, in their tiles.
    uint64_t waiting_pc;     // For TS_NO_PROGRESS, where some warp waits.
    bool timed_out;
    double loop_seconds; // If a loop gate has ended the drive, how long the loop was given.

    cuda_survey survey;
    ts_map visits;
    bool any_waiting, any_change;
    bool are_gates_set;
    uint32_t departing; // By position in the one tile of cuda_note_departures.
    double last_progress;
};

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

// Which warps have stopped in gates, and what each such trap means.
#pragma once

#include "targets/cuda/control/state.h"
#include "targets/cuda/gates/arming.h"

// A warp that a line gate has chosen. Its next instruction takes it back to the line's address.
typedef struct {
    ts_launch_id launch;
    uint64_t tile;
    uint32_t warp; // By its position in the tile.
    uint32_t sm, slot;
    uint64_t begin;
} cuda_chosen_warp;

typedef struct {
    bool has_other_stop; // Some warp has stopped for another reason. The lists may then be short.
    TS_LIST(cuda_chosen_warp) chosen;
    ts_addresses entry_traps;
    TS_LIST(ts_launch) launches; // Those that have trapped at a line, an entry or a catch.
} cuda_gate_stop;

// The device must be stopped. It is read once for each time that warps have run.
ts_error cuda_read_gate_stop(cuda_control *control, uint32_t device, const cuda_gate_stop **stop);

// The tiles that entry gates have chosen, and that may still be resident.
typedef struct {
    ts_launch_id launch;
    uint64_t index;
} cuda_entered_tile;

typedef TS_LIST(cuda_entered_tile) cuda_entered_tiles;

// A tile that was resident before its kernel was watched counts too. It reads the snapshot.
ts_error cuda_update_entered_tiles(const cuda_arming *arming, uint32_t device);
cuda_entered_tiles cuda_list_entered_tiles(uint32_t device);
void cuda_forget_entered_tile(cuda_entered_tile tile);

typedef enum {
    CUDA_NO_GATE_TRAP,
    CUDA_GATE_PASSES, // It has been dealt with, and the warp can go on.
    CUDA_GATE_TIMER,
    CUDA_GATE_CATCH,
} cuda_gate_trap;

// For a warp that is being run by itself, and has stopped.
ts_error cuda_handle_gate_trap(const ts_tile *tile, uint32_t warp, cuda_gate_trap *trap);

// The driver's breakpoints: those that cuda-gdb has inserted, and Tilescope's own, called traps.
#pragma once

#include "base/map.h"
#include "targets/cuda/driver/api.h"
#include "tilescope/host.h"

typedef struct {
    uint32_t device;
    uint64_t address;
} cuda_insertion;

typedef struct {
    ts_arena *memory;
    cuda_insertion *items;
    size_t count;
} cuda_insertions;

void cuda_note_insertion(cuda_insertions *inserted, uint32_t device, uint64_t address);
void cuda_note_removal(cuda_insertions *inserted, uint32_t device, uint64_t address);
bool cuda_is_inserted(const cuda_insertions *inserted, uint32_t device, uint64_t address);
ts_addresses cuda_inserted_on(const cuda_insertions *inserted, uint32_t device);

typedef enum {
    CUDA_HALT,        // Only stops a warp: at a goal, or at a kernel's entry.
    CUDA_USER,        // One of the user's breakpoints.
    CUDA_POLL_GUARD,  // On the back edge of a loop that may be waiting.
    CUDA_TRIAL_GUARD, // The same, but only until the loop is seen to get somewhere.
    CUDA_HOLD,        // On a barrier, which warps are to pass together.
    CUDA_LIFTED,
} cuda_trap_kind;

typedef struct {
    uint64_t address;
    cuda_trap_kind kind;
    uint64_t place; // Of the driver's breakpoint. It may be earlier: see trap_places.h.
} cuda_trap;

// Tilescope's traps on one device. cuda_no_traps makes an empty set.
typedef struct {
    uint32_t device;
    const cuda_insertions *inserted;
    ts_arena *memory;
    TS_LIST(cuda_trap) planted;
    ts_map jumps; // For cuda_safe_trap_place.
} cuda_traps;

// The first kind planted at an address stands.
ts_error cuda_plant(cuda_traps *traps, uint64_t address, cuda_trap_kind kind);
// The same for a drive, which brings warps from the trap's place to its address.
ts_error cuda_plant_safely(cuda_traps *traps, uint64_t address, cuda_trap_kind kind);
// The trap whose place a warp at `pc` has reached, but not yet its address. NULL if there is none.
cuda_trap *cuda_trap_ahead(const cuda_traps *traps, uint64_t pc);
// NULL when there is none of ours.
cuda_trap *cuda_trap_at(const cuda_traps *traps, uint64_t address);
// Lifts the trap at an address, puts it back, or only changes its kind.
ts_error cuda_change_trap(const cuda_traps *traps, uint64_t address, cuda_trap_kind kind);
void cuda_lift(const cuda_traps *traps, cuda_trap *trap);
// Takes a cuda_traps, so that it can be given to TS_ON_EXIT. It allocates nothing.
void cuda_lift_all(void *traps);

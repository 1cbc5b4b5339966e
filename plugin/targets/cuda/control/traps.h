// The driver's breakpoints: those that cuda-gdb has inserted, and Tilescope's own.
#pragma once

#include "base/memory.h"
#include "targets/cuda/driver/api.h"
#include "tilescope/host.h"

typedef enum {
    CUDA_HALT,        // Only stops a warp: at a goal, or at a kernel's entry.
    CUDA_USER,        // One of the user's breakpoints.
    CUDA_POLL_GUARD,  // On the back edge of a loop that may be waiting.
    CUDA_TRIAL_GUARD, // The same, but only until the loop is seen to get somewhere.
    CUDA_LIFTED,
} cuda_trap_kind;

typedef struct {
    uint64_t address;
    cuda_trap_kind kind;
} cuda_trap;

// Tilescope's traps on one device. Set `device`, and zero the rest.
typedef struct {
    uint32_t device;
    ts_arena *memory; // For traps that outlast the entry.
    TS_LIST(cuda_trap) planted;
} cuda_traps;

// The first kind planted at an address stands.
ts_error cuda_plant(cuda_traps *traps, uint64_t address, cuda_trap_kind kind);
// NULL when there is none of ours.
cuda_trap *cuda_trap_at(const cuda_traps *traps, uint64_t address);
void cuda_lift(const cuda_traps *traps, cuda_trap *trap);
void cuda_lift_all(cuda_traps *traps);

void cuda_note_insertion(uint32_t device, uint64_t address, bool inserted);
bool cuda_is_inserted(uint32_t device, uint64_t address);
ts_addresses cuda_inserted_on(uint32_t device);
void cuda_forget_insertions(void);

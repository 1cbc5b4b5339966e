#include "targets/cuda/control/traps.h"

#include "targets/cuda/control/trap_places.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

static cuda_insertion *find_insertion(const cuda_insertions *inserted, uint32_t device,
                                      uint64_t address) {
    TS_EACH (each, *inserted)
        if (each->device == device && each->address == address)
            return each;
    return NULL;
}

void cuda_note_insertion(cuda_insertions *inserted, uint32_t device, uint64_t address) {
    if (!find_insertion(inserted, device, address))
        *TS_PUSH(inserted->memory, *inserted) = (cuda_insertion){device, address};
}

void cuda_note_removal(cuda_insertions *inserted, uint32_t device, uint64_t address) {
    cuda_insertion *known = find_insertion(inserted, device, address);
    if (known)
        *known = inserted->items[--inserted->count];
    if (!inserted->count) {
        ts_arena_clear(inserted->memory);
        inserted->items = NULL;
    }
}

bool cuda_is_inserted(const cuda_insertions *inserted, uint32_t device, uint64_t address) {
    return find_insertion(inserted, device, address);
}

ts_addresses cuda_inserted_on(const cuda_insertions *inserted, uint32_t device) {
    ts_addresses addresses = {0};
    TS_EACH (each, *inserted)
        if (each->device == device)
            *TS_PUSH(ts_scratch, addresses) = each->address;
    return addresses;
}

cuda_trap *cuda_trap_at(const cuda_traps *traps, uint64_t address) {
    TS_EACH (trap, traps->planted)
        if (trap->address == address)
            return trap;
    return NULL;
}

cuda_trap *cuda_trap_ahead(const cuda_traps *traps, uint64_t pc) {
    cuda_trap *nearest = NULL;
    TS_EACH (trap, traps->planted)
        if (trap->kind != CUDA_LIFTED && trap->place <= pc && pc < trap->address &&
            (!nearest || trap->address < nearest->address))
            nearest = trap;
    return nearest;
}

static ts_error plant(cuda_traps *traps, cuda_trap trap) {
    if (!trap.address || cuda_trap_at(traps, trap.address))
        return NULL;
    // It is listed first, so that running out of memory cannot leave it planted and unknown.
    *TS_PUSH(traps->memory, traps->planted) = trap;
    cuda_result result = cuda.set_breakpoint(traps->device, trap.place);
    if (!result)
        return NULL;
    traps->planted.count--;
    return cuda_failure(result, "set a breakpoint");
}

ts_error cuda_plant(cuda_traps *traps, uint64_t address, cuda_trap_kind kind) {
    return plant(traps, (cuda_trap){address, kind, address});
}

ts_error cuda_plant_safely(cuda_traps *traps, uint64_t address, cuda_trap_kind kind) {
    uint64_t place = cuda_safe_trap_place(traps->memory, &traps->jumps, address);
    return plant(traps, (cuda_trap){address, kind, place});
}

// The driver does not count: removing one breakpoint would remove any other at its address.
static bool is_in_use(const cuda_traps *traps, uint64_t place) {
    TS_EACH (trap, traps->planted)
        if (trap->place == place && trap->kind != CUDA_LIFTED)
            return true;
    return cuda_is_inserted(traps->inserted, traps->device, place);
}

void cuda_lift(const cuda_traps *traps, cuda_trap *trap) {
    bool was_in = trap->kind != CUDA_LIFTED;
    trap->kind = CUDA_LIFTED;
    if (was_in && !is_in_use(traps, trap->place))
        CUDA_INSIST(cuda.unset_breakpoint(traps->device, trap->place));
}

ts_error cuda_change_trap(const cuda_traps *traps, uint64_t address, cuda_trap_kind kind) {
    cuda_trap *trap = cuda_trap_at(traps, address);
    if (kind == CUDA_LIFTED)
        cuda_lift(traps, trap);
    else if (trap->kind == CUDA_LIFTED)
        CUDA_TRY(cuda.set_breakpoint(traps->device, trap->place), "set a breakpoint");
    trap->kind = kind;
    return NULL;
}

void cuda_lift_all(void *context) {
    cuda_traps *traps = context;
    TS_EACH (trap, traps->planted)
        cuda_lift(traps, trap);
    traps->planted.count = 0;
}

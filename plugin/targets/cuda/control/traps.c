#include "targets/cuda/control/traps.h"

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

ts_error cuda_plant(cuda_traps *traps, uint64_t address, cuda_trap_kind kind) {
    if (!address || cuda_trap_at(traps, address))
        return NULL;
    // It is listed first, so that running out of memory cannot leave it planted and unknown.
    *TS_PUSH(traps->memory, traps->planted) = (cuda_trap){address, kind};
    cuda_result result = cuda.set_breakpoint(traps->device, address);
    if (!result)
        return NULL;
    traps->planted.count--;
    return cuda_failure(result, "set a breakpoint");
}

void cuda_lift(const cuda_traps *traps, cuda_trap *trap) {
    // The driver does not count: removing ours would remove the debugger's at the same address.
    if (trap->kind != CUDA_LIFTED &&
        !cuda_is_inserted(traps->inserted, traps->device, trap->address))
        CUDA_INSIST(cuda.unset_breakpoint(traps->device, trap->address));
    trap->kind = CUDA_LIFTED;
}

ts_error cuda_change_trap(const cuda_traps *traps, uint64_t address, cuda_trap_kind kind) {
    cuda_trap *trap = cuda_trap_at(traps, address);
    if (kind == CUDA_LIFTED)
        cuda_lift(traps, trap);
    else if (trap->kind == CUDA_LIFTED)
        CUDA_TRY(cuda.set_breakpoint(traps->device, address), "set a breakpoint");
    trap->kind = kind;
    return NULL;
}

void cuda_lift_all(void *context) {
    cuda_traps *traps = context;
    TS_EACH (trap, traps->planted)
        cuda_lift(traps, trap);
    traps->planted.count = 0;
}

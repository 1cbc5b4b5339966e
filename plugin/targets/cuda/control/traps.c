#include "targets/cuda/control/traps.h"

#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

typedef struct {
    uint32_t device;
    uint64_t address;
} insertion;

static struct {
    ts_arena memory;
    TS_LIST(insertion) list;
} inserted;

static insertion *find_insertion(uint32_t device, uint64_t address) {
    TS_EACH (each, inserted.list)
        if (each->device == device && each->address == address)
            return each;
    return NULL;
}

void cuda_note_insertion(uint32_t device, uint64_t address, bool is_inserted) {
    insertion *known = find_insertion(device, address);
    if (is_inserted && !known)
        *TS_PUSH(&inserted.memory, inserted.list) = (insertion){device, address};
    else if (!is_inserted && known)
        *known = inserted.list.items[--inserted.list.count];
    if (!inserted.list.count)
        cuda_forget_insertions();
}

bool cuda_is_inserted(uint32_t device, uint64_t address) {
    return find_insertion(device, address);
}

ts_addresses cuda_inserted_on(uint32_t device) {
    ts_addresses addresses = {0};
    TS_EACH (each, inserted.list)
        if (each->device == device)
            *TS_PUSH(ts_scratch, addresses) = each->address;
    return addresses;
}

void cuda_forget_insertions(void) {
    ts_arena_clear(&inserted.memory);
    inserted = (__typeof__(inserted)){0};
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
    cuda_trap *trap = TS_PUSH(traps->memory ?: ts_scratch, traps->planted);
    *trap = (cuda_trap){address, CUDA_LIFTED};
    CUDA_TRY(cuda.set_breakpoint(traps->device, address), "set a breakpoint");
    trap->kind = kind;
    return NULL;
}

void cuda_lift(const cuda_traps *traps, cuda_trap *trap) {
    // The driver does not count: removing ours would remove the debugger's at the same address.
    if (trap->kind != CUDA_LIFTED && !cuda_is_inserted(traps->device, trap->address))
        cuda.unset_breakpoint(traps->device, trap->address);
    trap->kind = CUDA_LIFTED;
}

void cuda_lift_all(cuda_traps *traps) {
    TS_EACH (trap, traps->planted)
        cuda_lift(traps, trap);
    traps->planted.count = 0;
}

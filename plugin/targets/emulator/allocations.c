#include "targets/emulator/allocations.h"

#include "tilescope/session.h"

// The program may have damaged the list.
enum { MOST_ALLOCATIONS = 1 << 20 };

// Those that have been read so far.
typedef TS_LIST(ts_emulated_allocation) allocations;

TS_DEFINE_PART(allocations, known, &ts_this_stop()->owner)

ts_error emu_find_allocation(uint64_t address, const ts_emulated_allocation **found) {
    allocations *all = known();
    *found = NULL;
    for (size_t index = 0; index < MOST_ALLOCATIONS && !*found; index++) {
        if (index == all->count) {
            ts_emulated_allocation *next =
                index ? all->items[index - 1].next : emu_state.allocations;
            ts_emulated_allocation read;
            ts_error error = next ? emu_read(next, &read, sizeof read) : NULL;
            if (!next || error)
                return ts_except(error, TS_ERROR_UNREADABLE);
            *TS_PUSH(&ts_this_stop()->owner.memory, *all) = read;
        }
        if (address - all->items[index].start < all->items[index].size)
            *found = &all->items[index];
    }
    return NULL;
}

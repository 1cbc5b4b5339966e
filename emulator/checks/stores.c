// A hook runs before its store, so whether that changes anything is known only a little later.
#include "emulator/checks/detector.h"
#include "emulator/checks/shadow.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    tsrt_area *area; // NULL when the thread has none.
    tsrt_access access;
    uint64_t safepoint; // If the race detector waits for the answer.
    bool has_waited;
    uint8_t before[TSRT_MOST_WATCHED_BYTES];
} store;

static store *store_of(const ts_fiber *thread) {
    static store *stores;
    if (!stores)
        stores = tsrt_require(
            calloc((size_t)tilescope_emulator.slots * TS_TILE_THREADS, sizeof *stores));
    return &stores[thread->tile->slot * TS_TILE_THREADS + thread->thread];
}

static bool has_changed(const store *it) {
    return memcmp(it->before, it->access.address, it->access.size) != 0;
}

static void finish(store *it) {
    tsrt_area *area = it->area;
    it->area = NULL;
    if (!area || !has_changed(it))
        return;
    tsrt_progress++;
    if (it->safepoint)
        tsrt_detect_change(area, &it->access, it->safepoint);
}

static void look_at_store(void) {
    ts_fiber *thread = tsrt_thread();
    store *it = store_of(thread);
    // To copy a struct, g++ calls the hook of the write, then that of the read, and then stores.
    if (it->area && it->safepoint && !it->has_waited && !thread->blockage && !has_changed(it))
        thread->safepoints_to_access = it->has_waited = true;
    else
        finish(it);
}

void tsrt_finish_store(void) {
    if (tsrt_thread()->safepoints_to_access)
        finish(store_of(tsrt_thread()));
}

void tsrt_watch_store(tsrt_area *area, const tsrt_access *access, uint64_t safepoint) {
    tsrt_finish_store();
    store *it = store_of(tsrt_thread());
    *it = (store){area, *access, safepoint};
    memcpy(it->before, access->address, access->size);
    tsrt_after_access(look_at_store);
}

// A hook runs before its store, so whether that changes anything is known only a little later.
#include "emulator/checks/detector.h"
#include "emulator/checks/shadow.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    tsrt_area *area; // NULL when the thread has none.
    tsrt_access access;
    uint64_t safepoint;
    tsrt_change_observer *observer; // NULL unless the race detector waits for the answer.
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

static void finish(ts_fiber *thread, store *it) {
    tsrt_area *area = it->area;
    it->area = NULL;
    if (!area || !has_changed(it))
        return;
    tsrt_progress++;
    if (it->observer)
        it->observer(thread, area, &it->access, it->safepoint);
}

static void look_at_store(ts_fiber *thread) {
    finish(thread, store_of(thread));
}

void tsrt_finish_store(ts_fiber *thread) {
    if (thread->safepoints_to_access)
        finish(thread, store_of(thread));
}

void tsrt_watch_store(ts_fiber *thread, tsrt_area *area, const tsrt_access *access,
                      uint64_t safepoint, tsrt_change_observer *observer) {
    tsrt_finish_store(thread);
    store *it = store_of(thread);
    *it = (store){area, *access, safepoint, observer};
    memcpy(it->before, access->address, access->size);
    tsrt_after_access(thread, look_at_store);
}

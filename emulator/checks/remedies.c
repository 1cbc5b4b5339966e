// Says which fence a hand-off through a flag lacks.
#include "emulator/checks/history.h"

static const char *missing_acquire(bool is_one_tile) {
    return is_one_tile ? "The second thread has not acquired what the first released. Put "
                         "__threadfence_block() after the read of the flag, or read the flag with "
                         "memory_order_acquire."
                       : "The second thread has not acquired what the first released. Put "
                         "__threadfence() after the read of the flag, or read the flag with "
                         "memory_order_acquire at device scope.";
}

static const char *missing_release(bool is_one_tile, bool has_acquired) {
    static const char *const REMEDIES[2][2] = {
        {"If a flag or a counter is meant to order them, the first thread needs __threadfence() "
         "between its access and the write of the flag, and the second one after the read of the "
         "flag. Otherwise split the kernel, or use a grid's sync().",
         "If a flag or a counter is meant to order them, the first thread needs __threadfence() "
         "between its access and the write of the flag. Otherwise split the kernel, or use a "
         "grid's sync()."},
        {"Put __syncthreads() between them. If a flag is meant to order them, the first thread "
         "needs __threadfence_block() between its access and the write of the flag, and the second "
         "one after the read of the flag.",
         "Put __syncthreads() between them. If a flag is meant to order them, the first thread "
         "needs __threadfence_block() between its access and the write of the flag."}};
    return REMEDIES[is_one_tile][has_acquired];
}

const char *tsrt_ordering_remedy(const tsrt_tile_history *tile, tsrt_record earlier,
                                 tsrt_record later, bool is_shared) {
    const tsrt_thread_history *thread = &tile->threads[later.thread];
    bool is_one_tile = earlier.tile == later.tile;
    if (tsrt_has_seen(tile, later.thread, earlier))
        return missing_acquire(is_one_tile);
    if (is_shared && !is_one_tile)
        return "Put the cluster's sync() between them, or an mbarrier that the second thread waits "
               "for.";
    bool is_plain = earlier.kind == TSRT_READ || earlier.kind == TSRT_WRITE ||
                    later.kind == TSRT_READ || later.kind == TSRT_WRITE;
    if (!is_plain && !is_shared &&
        (earlier.kind == TSRT_VOLATILE_DATA || later.kind == TSRT_VOLATILE_DATA))
        return "Volatile orders nothing. Put a barrier between them, or signal with a flag that "
               "has a fence on each side.";
    // An atomic in conflict is no sign of a flag.
    if (earlier.kind >= TSRT_ATOMIC || later.kind >= TSRT_ATOMIC ||
        !(is_one_tile ? is_plain && thread->polled_at > tile->barrier : tile->has_read_flag))
        return NULL;
    return missing_release(is_one_tile,
                           tile->has_acquired[is_one_tile ? TSRT_FOR_TILE : TSRT_FOR_GRID]);
}

// Finds the barriers that a tile's threads do not reach together.
#include "emulator/checks/findings.h"
#include "emulator/checks/history.h"
#include "emulator/device/device.h"

void tsrt_trace(const ts_fiber *thread, uint64_t pc, uint64_t frame, tsrt_trail *trail) {
    *trail = (tsrt_trail){.calls = {pc}};
    while (frame < thread->kernel_frame && frame >= thread->stack_end) {
        const uint64_t *saved = (const uint64_t *)frame; // NOLINT(performance-no-int-to-ptr)
        if (saved[0] <= frame)
            break;
        for (int depth = TSRT_TRAIL_DEPTH - 1; depth; depth--)
            trail->calls[depth] = trail->calls[depth - 1];
        trail->calls[0] = saved[1];
        frame = saved[0];
    }
}

// Safepoints' records lie in the order of the PTX. An optimiser may have moved that, so the lines
// have to agree.
static bool is_later(uint64_t a, uint64_t b) {
    if (!a || !b)
        return a;
    const ts_safepoint_record *first = tsrt_safepoint_record(a), *second = tsrt_safepoint_record(b);
    return first > second && first->line >= second->line && second->line;
}

static bool is_beyond(const tsrt_trail *a, const tsrt_trail *b) {
    for (int depth = 0; depth < TSRT_TRAIL_DEPTH; depth++)
        if (a->calls[depth] != b->calls[depth])
            return is_later(a->calls[depth], b->calls[depth]);
    return false;
}

static uint64_t safepoint_of(const ts_fiber *thread) {
    return tsrt_users_safepoint(thread, tsrt_pc(thread), thread->context.general[TS_RBP]);
}

static tsrt_reported_access access_of(const ts_fiber *thread, ts_access_kind kind,
                                      uint64_t safepoint) {
    return (tsrt_reported_access){kind, thread->tile->index, thread->thread, safepoint};
}

static bool report(tsrt_reported_access first, const ts_fiber *second) {
    return tsrt_report(&(tsrt_finding){TS_DIVERGENT_BARRIER, second->tile->launch, first,
                                       access_of(second, TS_ACCESS_BARRIER, safepoint_of(second))});
}

// A thread that returns early is no hazard. One that went round the barrier is: its last access
// lies beyond the barrier, and beyond where a loop has taken any of the others.
static bool check_exits(const tsrt_tile_history *tile, const ts_mask *threads,
                        const ts_fiber *waiter) {
    tsrt_trail farthest;
    bool knows_farthest = false, stops = false;
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)
        TS_EACH_BIT (lane, tile->awaited.warp[warp] & ~threads->warp[warp]) {
            if (!knows_farthest) {
                tsrt_trace(waiter, tsrt_pc(waiter), waiter->context.general[TS_RBP], &farthest);
                TS_EACH_THREAD (thread, threads)
                    if (is_beyond(&tile->threads[thread].last_access, &farthest))
                        farthest = tile->threads[thread].last_access;
                knows_farthest = true;
            }
            uint32_t thread = warp * TS_LANES + lane;
            const tsrt_trail *last = &tile->threads[thread].last_access;
            tsrt_reported_access leaver = {TS_ACCESS_EXIT, tile->resident->index, thread,
                                           last->safepoint};
            if (is_beyond(last, &farthest))
                stops |= report(leaver, waiter);
        }
    return stops;
}

ts_fiber *tsrt_check_barrier(tsrt_tile_history *tile, const ts_mask *threads) {
    if (tsrt_ignores(TS_DIVERGENT_BARRIER) || ts_mask_empty(threads))
        return NULL;
    ts_fiber *fibers = tile->resident->fibers, *first = &fibers[ts_mask_from(threads, 0)];
    // Numbered barriers are meant to be reached from several places.
    if (first->barrier || first->expected)
        return NULL;
    tsrt_begin_event();
    ts_fiber *stopped = check_exits(tile, threads, first) ? first : NULL;
    uint64_t place = safepoint_of(first);
    TS_EACH_THREAD (thread, threads)
        if (safepoint_of(&fibers[thread]) != place &&
            report(access_of(first, TS_ACCESS_BARRIER, place), &fibers[thread]) && !stopped)
            stopped = &fibers[thread];
    return stopped;
}

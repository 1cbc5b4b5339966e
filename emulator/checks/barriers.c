// Finds the barriers that a tile's threads do not reach together.
#include "emulator/checks/findings.h"
#include "emulator/checks/flow.h"
#include "emulator/checks/history.h"
#include "emulator/device/device.h"

#include <stdio.h>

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

void tsrt_detect_signal(const ts_fiber *thread, uint64_t safepoint, uint64_t frame) {
    tsrt_trail *signal =
        &tsrt_rare_history_of(tsrt_history_of(thread->tile), thread->thread)->last_signal;
    tsrt_trace(thread, safepoint, frame, signal);
    signal->safepoint = tsrt_users_safepoint(thread, safepoint, frame);
}

// Two places, in the innermost function that both are in.
typedef struct {
    uint64_t first, second; // 0 if the trails do not tell them apart.
    bool is_called_in_loop;
} parting;

static parting parting_of(const tsrt_trail *a, const tsrt_trail *b) {
    parting it = {0};
    for (int depth = 0; depth < TSRT_TRAIL_DEPTH && a->calls[depth] && b->calls[depth]; depth++) {
        if (a->calls[depth] != b->calls[depth])
            return (parting){a->calls[depth], b->calls[depth], it.is_called_in_loop};
        it.is_called_in_loop |= tsrt_leads_to(a->calls[depth], a->calls[depth]);
    }
    return it;
}

bool tsrt_trail_leads_to(const tsrt_trail *from, const tsrt_trail *to) {
    parting it = parting_of(from, to);
    return !it.first || it.is_called_in_loop || tsrt_leads_to(it.first, it.second);
}

static tsrt_progress_past lies_past(const tsrt_trail *place, const tsrt_trail *barrier) {
    parting it = parting_of(place, barrier);
    tsrt_progress_past past = it.first ? tsrt_lies_past(it.first, it.second) : TSRT_NOT_PAST;
    return past && it.is_called_in_loop ? TSRT_PAST_IN_LOOP : past;
}

// Whether the waiting threads have been round a loop that holds the barrier.
static bool has_looped(const tsrt_tile_history *tile, const ts_mask *threads,
                       const tsrt_trail *barrier) {
    if (tile->last_barrier.calls[0] && tsrt_trail_leads_to(barrier, &tile->last_barrier))
        return true;
    TS_EACH_THREAD (thread, threads)
        if (lies_past(&tile->threads[thread].last_access, barrier))
            return true;
    return false;
}

static uint64_t safepoint_of(const ts_fiber *thread) {
    return tsrt_users_safepoint(thread, tsrt_pc(thread), thread->context.general[TS_RBP]);
}

static tsrt_reported_access access_of(const ts_fiber *thread, ts_access_kind kind,
                                      uint64_t safepoint) {
    return (tsrt_reported_access){kind, thread->tile->index, thread->thread, safepoint};
}

static bool report(tsrt_reported_access first, const ts_fiber *second, const char *detail) {
    return tsrt_report(&(tsrt_finding){TS_DIVERGENT_BARRIER, second->tile->launch, first,
                                       access_of(second, TS_ACCESS_BARRIER, safepoint_of(second)),
                                       .detail = detail});
}

static const char *subject_of(uint32_t count) {
    return count == 1 ? "thread waits" : "threads wait";
}

// A thread that returns early is no hazard. One that went round the barrier is, and so is one that
// has worked with the tile on a path that lacks the barrier. This gives the place that shows it.
static const tsrt_trail *evidence_against(const tsrt_tile_history *tile, uint32_t thread,
                                          const tsrt_trail *barrier, bool is_looping) {
    const tsrt_trail *last = &tile->threads[thread].last_access;
    if (lies_past(last, barrier) >= (is_looping ? TSRT_PAST : TSRT_PAST_IN_LOOP) &&
        tsrt_merging_at(parting_of(last, barrier).first) <=
            (is_looping ? TS_MAY_BE_MERGED_AFTER_LOOP : TS_NOT_MERGED))
        return last;
    const tsrt_trail *signal = &tile->rare[thread].last_signal;
    return tile->has_rare && !tsrt_trail_leads_to(signal, barrier) ? signal : NULL;
}

static bool check_exits(const tsrt_tile_history *tile, const ts_mask *threads,
                        const ts_fiber *waiter) {
    ts_mask exited;
    uint32_t missing = 0, waiting = tile->resident->live_count;
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++) {
        exited.warp[warp] = tile->awaited.warp[warp] & ~threads->warp[warp];
        missing += __builtin_popcount(exited.warp[warp]);
    }
    if (!missing)
        return false;
    tsrt_trail barrier;
    tsrt_trace(waiter, tsrt_pc(waiter), waiter->context.general[TS_RBP], &barrier);
    bool is_looping = has_looped(tile, threads, &barrier), stops = false;
    TS_EACH_THREAD (thread, &exited) {
        const tsrt_trail *evidence = evidence_against(tile, thread, &barrier, is_looping);
        if (!evidence)
            continue;
        char detail[64];
        snprintf(detail, sizeof detail, "%u %s there, and %u never came", waiting,
                 subject_of(waiting), missing);
        bool is_signal = evidence != &tile->threads[thread].last_access;
        stops |= report(
            (tsrt_reported_access){TS_ACCESS_EXIT, tile->resident->index, thread,
                                   evidence->safepoint,
                                   .action = is_signal ? "takes a path without that barrier, and "
                                                         "exits after it signals the tile"
                                                       : NULL},
            waiter, detail);
    }
    return stops;
}

// Takes those that wait at the same place as the first out of `rest`, and counts them.
static uint32_t take_group(ts_mask *rest, const ts_fiber *fibers) {
    ts_mask all = *rest;
    uint64_t place = safepoint_of(&fibers[ts_mask_from(rest, 0)]);
    uint32_t count = 0;
    TS_EACH_THREAD (thread, &all)
        if (safepoint_of(&fibers[thread]) == place) {
            ts_mask_remove(rest, thread);
            count++;
        }
    return count;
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
    ts_mask rest = *threads;
    for (uint32_t count = take_group(&rest, fibers); !ts_mask_empty(&rest);) {
        ts_fiber *second = &fibers[ts_mask_from(&rest, 0)];
        char detail[80];
        snprintf(detail, sizeof detail, "%u %s at the first barrier, and %u at the second", count,
                 subject_of(count), take_group(&rest, fibers));
        if (report(access_of(first, TS_ACCESS_BARRIER, safepoint_of(first)), second, detail))
            stopped = stopped ?: second;
    }
    return stopped;
}

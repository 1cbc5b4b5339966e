// How launches, barriers and fences order accesses.
#include "emulator/checks/ordering.h"

#include "emulator/checks/detector.h"
#include "emulator/checks/findings.h"
#include "emulator/checks/history.h"
#include "emulator/device/device.h"

#include <stdlib.h>
#include <string.h>

static tsrt_launch_history launches[TS_MAX_LAUNCHES];
static uint32_t launches_running;

static void number_tiles(const ts_emulated_launch *launch) {
    tsrt_operation *operation = tsrt_current_operation;
    launches[launch - tilescope_emulator.launches] =
        (tsrt_launch_history){operation->first_tile, operation->tiles, operation};
}

void tsrt_order_launch_begins(const ts_emulated_launch *launch) {
    if (!tsrt_detects_races())
        return;
    number_tiles(launch);
    launches_running++;
}

void tsrt_order_launch_ends(void) {
    if (!tsrt_detects_races())
        return;
    if (!--launches_running && tsrt_histories)
        tsrt_forget_clocks();
    tsrt_show_findings();
}

static void poison_shared(const ts_resident *tile) {
    uint8_t *own =
        tilescope_emulator.shared_owner == tile ? tile->translated->shared : tile->shared;
    for (uint32_t index = 0; index < tile->launch->shared_count; index++)
        memset(own + tile->launch->shared[index].offset, TSRT_POISON,
               tile->launch->shared[index].size);
}

void tsrt_order_tile_begins(const ts_resident *resident) {
    if (!tsrt_detects_races())
        return;
    if (!tsrt_histories)
        tsrt_histories = tsrt_require(calloc(tilescope_emulator.slots, sizeof(void *)));
    tsrt_tile_history **place = &tsrt_histories[resident->slot];
    if (!*place) {
        *place = tsrt_require(calloc(1, sizeof **place));
        (*place)->shared = tsrt_new_pages(TSRT_SHARED_SIZE);
    }
    tsrt_tile_history *tile = *place;
    // A peer's records could not be told from those of the slot's earlier tiles.
    bool has_peers = tsrt_cluster_size(resident->launch) > 1;
    if (has_peers) {
        tsrt_free_pages(tile->shared, TSRT_SHARED_SIZE);
        tile->shared = tsrt_new_pages(TSRT_SHARED_SIZE);
    }
    tsrt_page *shared = tile->shared;
    for (uint32_t page = 0; page < tile->shared_pages; page++)
        tsrt_mark_written(&shared[page], TSRT_PAGE_SIZE, 0, TSRT_PAGE_SIZE, false);
    memset(tile, 0, (size_t)((char *)&tile->threads[resident->size] - (char *)tile));
    tile->resident = resident;
    tile->launch = &launches[resident->launch - tilescope_emulator.launches];
    tile->number = tile->launch->first_tile + resident->index % tile->launch->tiles;
    tile->shared = shared;
    tile->has_peers = has_peers;
    tile->awaited = resident->live;
    poison_shared(resident);
}

void tsrt_order_tile_ends(const ts_resident *resident) {
    if (!tsrt_detects_races())
        return;
    tsrt_report_held_reads(resident);
    tsrt_history_of(resident)->resident = NULL;
}

tsrt_rare_history *tsrt_rare_history_of(tsrt_tile_history *tile, uint32_t thread) {
    if (!tile->has_rare)
        memset(tile->rare, 0, tile->resident->size * sizeof *tile->rare);
    tile->has_rare = true;
    return &tile->rare[thread];
}

// The thread's clock, with the barriers of its tile and its warp.
static tsrt_clock with_barriers(const tsrt_tile_history *tile, uint32_t warp, tsrt_clock clock) {
    clock = tsrt_clock_with(clock, tsrt_key(tile->number, TSRT_TILE_KEY), tile->barrier);
    if (tile->warp_barrier[warp] <= tile->barrier)
        return clock;
    return tsrt_clock_with(clock, tsrt_key(tile->number, TSRT_WARP_KEYS + warp),
                           tile->warp_barrier[warp]);
}

// All that the thread has done or is ordered after.
static tsrt_clock past_of(ts_fiber *fiber) {
    uint32_t thread = fiber->thread;
    tsrt_tile_history *tile = tsrt_history_of(fiber->tile);
    tsrt_finish_store(fiber);
    tsrt_finish_poll(tile, thread);
    tsrt_tidy_clocks();
    tsrt_clock clock = with_barriers(tile, thread / TS_LANES, tile->threads[thread].known);
    return tsrt_clock_with(clock, tsrt_key(tile->number, thread), ++tile->now);
}

void tsrt_order_release(ts_fiber *thread, const void *object, const ts_resident *owner) {
    if (tsrt_detects_races())
        tsrt_add_to_flag(object, owner ? tsrt_history_of(owner)->number : 0, past_of(thread));
}

void tsrt_order_forward(const void *from, const void *to, const ts_resident *owner) {
    tsrt_forward_flag(from, to, tsrt_history_of(owner)->number);
}

void tsrt_order_acquire(const ts_fiber *thread, const void *object) {
    if (tsrt_detects_races())
        tsrt_acquire(tsrt_history_of(thread->tile), thread->thread, object);
}

void tsrt_detect_fence(ts_fiber *fiber, bool is_for_tile) {
    tsrt_tile_history *tile = tsrt_history_of(fiber->tile);
    tsrt_thread_history *history = &tile->threads[fiber->thread];
    tsrt_clock clock = past_of(fiber);
    tile->launch->operation->has_fenced |= !is_for_tile;
    history->fenced[TSRT_FOR_TILE] = clock;
    if (!is_for_tile)
        history->fenced[TSRT_FOR_GRID] = clock;
    tile->has_clocks = true;
}

static void acquire_seen(tsrt_clock *known, tsrt_clock *seen) {
    *known = tsrt_clock_join(*known, *seen);
    *seen = 0;
}

void tsrt_detect_acquisition(ts_fiber *fiber, bool is_for_tile) {
    tsrt_tile_history *tile = tsrt_history_of(fiber->tile);
    tsrt_thread_history *history = &tile->threads[fiber->thread];
    tsrt_finish_poll(tile, fiber->thread);
    for (int scope = is_for_tile ? TSRT_FOR_TILE : 0; scope < TSRT_SCOPES; scope++) {
        acquire_seen(&history->known, &history->seen[scope]);
        tile->has_acquired[scope] = true;
    }
}

// Gives each of the threads all that any of them knows, has seen or has fenced, and `more`. A
// barrier is also a fence within the tile.
static void pool(tsrt_tile_history *tile, const ts_mask *threads, tsrt_clock more,
                 bool is_barrier) {
    tsrt_clock known = more, for_grid = 0, for_tile = 0, seen[TSRT_SCOPES] = {0};
    TS_EACH_THREAD (thread, threads) {
        const tsrt_thread_history *it = &tile->threads[thread];
        bool is_one_fence = for_grid == for_tile && it->fenced[0] == it->fenced[1];
        known = tsrt_clock_join(known, it->known);
        for_grid = tsrt_clock_join(for_grid, it->fenced[TSRT_FOR_GRID]);
        for_tile = is_one_fence ? for_grid : tsrt_clock_join(for_tile, it->fenced[TSRT_FOR_TILE]);
        for (int scope = 0; scope < TSRT_SCOPES; scope++)
            if (it->seen[scope])
                seen[scope] = tsrt_clock_join(seen[scope], it->seen[scope]);
    }
    if (is_barrier)
        acquire_seen(&known, &seen[TSRT_FOR_TILE]);
    TS_EACH_THREAD (thread, threads) {
        tsrt_thread_history *it = &tile->threads[thread];
        it->known = known;
        memcpy(it->seen, seen, sizeof seen);
        it->fenced[TSRT_FOR_GRID] = for_grid;
        it->fenced[TSRT_FOR_TILE] = for_tile;
    }
    tile->has_clocks = true;
}

static void finish_polls(tsrt_tile_history *tile, const ts_mask *threads) {
    if (!tile->has_polled)
        return;
    TS_EACH_THREAD (thread, threads)
        tsrt_finish_poll(tile, thread);
}

// What a meeting of only these threads adds to their clocks.
static tsrt_clock meeting_of(const tsrt_tile_history *tile, const ts_mask *threads) {
    tsrt_clock clock = 0;
    for (uint32_t warp = 0; warp * TS_LANES < tile->resident->size; warp++) {
        uint32_t lanes = threads->warp[warp];
        if (!lanes)
            continue;
        bool is_whole = lanes == tile->resident->live.warp[warp];
        clock = tsrt_clock_with(clock, tsrt_key(tile->number, TSRT_WARP_KEYS + warp),
                                is_whole ? tile->now : tile->warp_barrier[warp]);
        TS_EACH_BIT (lane, is_whole ? 0 : lanes)
            clock =
                tsrt_clock_with(clock, tsrt_key(tile->number, warp * TS_LANES + lane), tile->now);
    }
    return clock;
}

void tsrt_order_uniform_barrier(const ts_resident *resident) {
    tsrt_tile_history *tile = tsrt_history_of(resident);
    const ts_fiber *first = &resident->fibers[ts_mask_from(&resident->live, 0)];
    tsrt_trace(first, tsrt_pc(first), first->context.general[TS_RBP], &tile->last_barrier);
    finish_polls(tile, &resident->live);
    tsrt_tidy_clocks();
    tile->barrier = ++tile->now;
    // An exit counts as arriving.
    if (tile->has_clocks)
        pool(tile, &tile->awaited, 0, true);
}

ts_fiber *tsrt_order_barrier(const ts_resident *resident, const ts_mask *threads) {
    if (!tsrt_detects_races())
        return NULL;
    tsrt_tile_history *tile = tsrt_history_of(resident);
    const ts_fiber *first = &resident->fibers[ts_mask_from(threads, 0) % TS_TILE_THREADS];
    if (first->barrier >= TS_BARRIERS && first->operand) // It is wgmma.fence.
        return NULL;
    if (memcmp(threads, &resident->live, sizeof *threads) != 0) {
        finish_polls(tile, threads);
        tsrt_tidy_clocks();
        tile->now++;
        pool(tile, threads, meeting_of(tile, threads), true);
        return NULL;
    }
    ts_fiber *stopped = tsrt_check_barrier(tile, threads);
    tsrt_order_uniform_barrier(resident);
    tile->awaited = *threads;
    return tsrt_report_held_reads(resident) ?: stopped;
}

void tsrt_order_warp(const ts_resident *resident, uint32_t warp, uint32_t lanes, bool is_syncwarp) {
    if (!tsrt_detects_races())
        return;
    tsrt_tile_history *tile = tsrt_history_of(resident);
    bool is_whole = lanes == resident->live.warp[warp];
    tile->now++;
    if (is_whole)
        tile->warp_exchange[warp] = tile->now;
    if (is_whole && is_syncwarp)
        tile->warp_barrier[warp] = tile->now;
    bool is_meeting = is_syncwarp && !is_whole;
    if (!is_meeting && !tile->has_clocks && !tile->has_polled)
        return;
    ts_mask threads = {0};
    threads.warp[warp] = lanes;
    finish_polls(tile, &threads);
    tsrt_tidy_clocks();
    if (is_meeting || tile->has_clocks)
        pool(tile, &threads, is_meeting ? meeting_of(tile, &threads) : 0, is_syncwarp);
}

// The barriers of a tile. As on a GPU, threads that have exited count as arrived,
// and it does not matter at which line the others wait.
#include "emulator/checks/ordering.h"
#include "emulator/device/device.h"

enum { ILLEGAL_INSTRUCTION = 715 };

void tsrt_mark_blocked(ts_fiber *fiber, ts_blockage blockage, uint32_t operation, uint32_t expected,
                       uint64_t operand) {
    fiber->blockage = blockage;
    fiber->operation = operation;
    fiber->expected = expected;
    fiber->operand = operand;
    ts_mask_add(&fiber->tile->blocked, fiber->thread);
    if (blockage == TS_AT_WARP_SYNC)
        fiber->tile->warps_in_sync |= 1U << fiber->thread / TS_LANES;
}

void tsrt_unblock(ts_fiber *fiber) {
    fiber->blockage = TS_RUNNABLE;
    ts_mask_remove(&fiber->tile->blocked, fiber->thread);
}

void tsrt_wait_at_barrier(ts_fiber *fiber, uint32_t barrier, uint32_t expected,
                          tsrt_barrier_kind kind, bool predicate) {
    if (barrier >= TS_ALL_BARRIERS || expected % TS_LANES) {
        tsrt_fault_in(fiber, ILLEGAL_INSTRUCTION,
                      "a barrier whose id is over 15, or whose count is no multiple of 32", NULL,
                      0);
        return;
    }
    tsrt_mark_blocked(fiber, TS_AT_BARRIER, kind, expected, predicate);
    fiber->barrier = barrier;
    fiber->tile->arrived[barrier]++;
    fiber->tile->expected[barrier] = expected;
    fiber->tile->barriers_in_use |= 1U << barrier;
}

static void open_barrier(ts_resident *tile, uint32_t barrier, uint32_t warps) {
    ts_mask waiting = {0};
    uint32_t agreeing = 0, count = 0;
    TS_EACH_BIT (warp, warps)
        TS_EACH_BIT (lane, waiting.warp[warp] = tile->live.warp[warp]) {
            agreeing += tsrt_lane(tile, warp, lane)->operand;
            count++;
        }
    ts_fiber *suspect = tsrt_order_barrier(tile, &waiting);
    if (suspect && tilescope_emulator.is_debugged)
        tsrt_request_stop(TS_STOP_RACE, suspect);
    const uint64_t results[] = {
        [TSRT_COUNT] = agreeing, [TSRT_ALL] = agreeing == count, [TSRT_ANY] = agreeing > 0};
    TS_EACH_THREAD (thread, &waiting) {
        ts_fiber *fiber = &tile->fibers[thread];
        if (tile->passed[barrier])
            tsrt_order_acquire(fiber, &tile->passed[barrier]);
        if (fiber->operation >= TSRT_COUNT)
            memcpy(fiber->pending, &results[fiber->operation], sizeof *results);
        tsrt_unblock(fiber);
    }
    tile->waiting_warps[barrier] = tile->passed[barrier] = 0;
    if (!(tile->arrived[barrier] -= count))
        tile->barriers_in_use &= ~(1U << barrier);
}

static bool has_come(const ts_resident *tile, uint32_t warp, uint32_t barrier) {
    uint32_t live = tile->live.warp[warp];
    if (!live || live != tile->blocked.warp[warp])
        return false;
    TS_EACH_BIT (lane, live) {
        const ts_fiber *fiber = tsrt_lane(tile, warp, lane);
        if (fiber->blockage != TS_AT_BARRIER || fiber->barrier != barrier)
            return false;
    }
    return true;
}

// The lanes of bar.arrive wait only for each other.
static void let_warp_pass(ts_resident *tile, uint32_t warp, uint32_t barrier) {
    TS_EACH_BIT (lane, tile->live.warp[warp]) {
        tsrt_order_release(tsrt_lane(tile, warp, lane), &tile->passed[barrier], tile);
        tsrt_unblock(tsrt_lane(tile, warp, lane));
        tile->arrived[barrier]--;
    }
    tile->passed[barrier] += TS_LANES;
}

// A barrier with a count takes whole warps, whichever of their lanes have exited.
static void count_warps(ts_resident *tile, uint32_t barrier) {
    uint32_t *waiting = &tile->waiting_warps[barrier];
    for (uint32_t warp = 0; warp < tsrt_warps(tile); warp++) {
        if (*waiting >> warp & 1 || !has_come(tile, warp, barrier))
            continue;
        const ts_fiber *first = tsrt_lane(tile, warp, __builtin_ctz(tile->live.warp[warp]));
        if (first->operation == TSRT_ONLY_ARRIVE)
            let_warp_pass(tile, warp, barrier);
        else
            *waiting |= 1U << warp;
        if (tile->passed[barrier] + (uint32_t)__builtin_popcount(*waiting) * TS_LANES >=
            (first->expected ?: tile->size))
            open_barrier(tile, barrier, *waiting);
    }
}

void tsrt_open_barriers(ts_resident *tile) {
    TS_EACH_BIT (barrier, tile->barriers_in_use) {
        if (tile->expected[barrier] || tile->passed[barrier])
            count_warps(tile, barrier);
        else if (tile->arrived[barrier] == tile->live_count)
            open_barrier(tile, barrier, UINT32_MAX);
    }
    if (tile->at_cluster_barrier == tile->live_count)
        tsrt_open_cluster_barrier(tile);
}

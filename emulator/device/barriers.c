// The barriers of a tile, and of a grid. As on a GPU, threads that have exited count as arrived,
// and it does not matter at which line the others wait.
#include "emulator/checks/ordering.h"
#include "emulator/device/device.h"

enum { PLAIN, COUNT, ALL, ANY };
enum { ILLEGAL_INSTRUCTION = 715, LAUNCH_FAILURE = 719 };

void tsrt_block(ts_blockage blockage, uint32_t operation, uint32_t expected, uint64_t operand) {
    if (!tsrt_on_device())
        tsrt_die("The host called a barrier or a warp primitive. Only device code can.");
    ts_fiber *fiber = tsrt_thread();
    fiber->blockage = blockage;
    fiber->operation = operation;
    fiber->expected = expected;
    fiber->operand = operand;
    ts_mask_add(&fiber->tile->blocked, fiber->thread);
    if (blockage == TS_AT_WARP_SYNC)
        fiber->tile->warps_in_sync |= 1U << fiber->thread / TS_LANES;
    tsrt_yield();
}

// The call has already returned, so its result goes straight to the registers.
void tsrt_unblock(ts_fiber *fiber, uint64_t result) {
    if (fiber->operation != PLAIN)
        fiber->context.general[TS_RAX] = fiber->context.vector[0][0] = result;
    fiber->blockage = TS_RUNNABLE;
    ts_mask_remove(&fiber->tile->blocked, fiber->thread);
}

static void arrive(uint32_t barrier, uint32_t expected, uint32_t operation, int predicate) {
    if (barrier >= TS_BARRIERS || expected % TS_LANES) {
        tsrt_fault(ILLEGAL_INSTRUCTION,
                   "a barrier whose id is over 15, or whose count is no multiple of 32", NULL, 0);
        return;
    }
    tsrt_block(TS_AT_BARRIER, operation, expected, predicate != 0);
    ts_fiber *fiber = tsrt_thread();
    fiber->barrier = barrier;
    fiber->tile->arrived[barrier]++;
    fiber->tile->expected[barrier] = expected;
    fiber->tile->barriers_in_use |= 1U << barrier;
}

void __ts_barrier(void) {
    arrive(0, 0, PLAIN, 0);
}

void __ts_barrier_count(int predicate) {
    arrive(0, 0, COUNT, predicate);
}

void __ts_barrier_and(int predicate) {
    arrive(0, 0, ALL, predicate);
}

void __ts_barrier_or(int predicate) {
    arrive(0, 0, ANY, predicate);
}

void __ts_barrier_named(unsigned barrier) {
    arrive(barrier, 0, PLAIN, 0);
}

void __ts_barrier_counted(unsigned barrier, unsigned threads) {
    arrive(barrier, threads, PLAIN, 0);
}

void __ts_barrier_grid(void) {
    if (tsrt_on_device() && !tsrt_request_of(tsrt_thread()->tile->launch)->is_cooperative) {
        tsrt_fault(LAUNCH_FAILURE, "a grid barrier in a launch that is not cooperative", NULL, 0);
        return;
    }
    tsrt_block(TS_AT_GRID_BARRIER, PLAIN, 0, 0);
    tsrt_thread()->tile->at_grid_barrier++;
}

static void open_barrier(ts_resident *tile, uint32_t barrier) {
    ts_mask waiting = {0};
    uint32_t agreeing = 0, count = tile->arrived[barrier];
    TS_EACH_THREAD (thread, &tile->blocked) {
        const ts_fiber *fiber = &tile->fibers[thread];
        if (fiber->blockage == TS_AT_BARRIER && fiber->barrier == barrier) {
            ts_mask_add(&waiting, thread);
            agreeing += fiber->operand;
        }
    }
    ts_fiber *suspect = tsrt_order_barrier(tile, &waiting);
    if (suspect && tilescope_emulator.is_debugged)
        tsrt_request_stop(TS_STOP_RACE, suspect);
    const uint64_t results[] = {
        [COUNT] = agreeing, [ALL] = agreeing == count, [ANY] = agreeing > 0};
    TS_EACH_THREAD (thread, &waiting)
        tsrt_unblock(&tile->fibers[thread], results[tile->fibers[thread].operation]);
    tile->arrived[barrier] = 0;
    tile->barriers_in_use &= ~(1U << barrier);
}

// A barrier with a count takes whole warps, whichever of their lanes have exited.
static bool is_full(const ts_resident *tile, uint32_t barrier) {
    if (!tile->expected[barrier])
        return tile->arrived[barrier] == tile->live_count;
    uint32_t warps = 0;
    for (uint32_t warp = 0; warp < tsrt_warps(tile); warp++) {
        uint32_t live = tile->live.warp[warp];
        if (!live || live != tile->blocked.warp[warp])
            continue;
        const ts_fiber *first = tsrt_lane(tile, warp, __builtin_ctz(live));
        warps += first->blockage == TS_AT_BARRIER && first->barrier == barrier;
    }
    return warps * TS_LANES >= tile->expected[barrier];
}

static void open_grid_barrier(const ts_emulated_launch *launch) {
    if (launch->begun < ts_volume(launch->grid))
        return;
    TSRT_EACH_TILE (tile)
        if (tile->launch == launch && tile->at_grid_barrier < tile->live_count)
            return;
    tsrt_order_grid_barrier(launch);
    tsrt_progress++;
    TSRT_EACH_TILE (tile)
        if (tile->launch == launch) {
            tile->at_grid_barrier = 0;
            TS_EACH_THREAD (thread, &tile->live)
                tsrt_unblock(&tile->fibers[thread], 0);
        }
}

void tsrt_open_barriers(ts_resident *tile) {
    TS_EACH_BIT (barrier, tile->barriers_in_use)
        if (is_full(tile, barrier))
            open_barrier(tile, barrier);
    if (tile->at_grid_barrier == tile->live_count)
        open_grid_barrier(tile->launch);
}

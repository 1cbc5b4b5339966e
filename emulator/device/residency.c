// Launches, and the bounded set of their tiles that exist at one time.
#include "emulator/checks/ordering.h"
#include "emulator/device/device.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// A frame can reach far below the floor before a safepoint notices, so as much again lies unused
// there.
enum { STACK_STRIDE = 2 * TSRT_STACK_SIZE };
enum { STAGGERED_STACKS = 8, STAGGER = 384 };

static ts_emulator *const device = &tilescope_emulator;

bool tsrt_launch_has_ended;
uint32_t tsrt_resident_count;

static uint64_t launch_count, resident_threads;
static bool may_have_room;
// The tile whose threads are being brought to their first line.
static ts_resident *newcomer;
static uint32_t newcomers_started;

// Only the pages that are touched cost memory.
static void *reserve(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        tsrt_die("Cannot reserve %zu MB of addresses: %s. Raise `ulimit -v`, or lower "
                 "TILESCOPE_SMS.",
                 size >> 20, strerror(errno));
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

static void build_device(void) {
    size_t slots = tsrt_multiprocessors() * TSRT_SM_TILES;
    ts_fiber *fibers = reserve(slots * TS_TILE_THREADS * sizeof *fibers);
    uint8_t *shared = reserve(slots * TSRT_SHARED_SIZE);
    device->residents = reserve(slots * sizeof *device->residents);
    device->stacks = (uint64_t)reserve(slots * TS_TILE_THREADS * STACK_STRIDE);
    device->stacks_size = slots * TS_TILE_THREADS * STACK_STRIDE;
    for (size_t slot = 0; slot < slots; slot++)
        device->residents[slot] = (ts_resident){.fibers = fibers + slot * TS_TILE_THREADS,
                                                .shared = shared + slot * TSRT_SHARED_SIZE,
                                                .slot = slot};
    device->scheduler_pc = (uint64_t)tsrt_enter_scheduler;
    device->scheduler_stack = (uint64_t)tsrt_scheduler_stack_top;
    device->slots = slots;
    tsrt_catch_signals();
}

static bool is_over(const ts_emulated_launch *launch) {
    return launch->ended == ts_volume(launch->grid);
}

bool tsrt_reap(void) {
    bool found = tsrt_launch_has_ended;
    tsrt_launch_has_ended = false;
    for (size_t index = 0; found && index < TS_MAX_LAUNCHES; index++) {
        if (!device->launches[index].number || !is_over(&device->launches[index]))
            continue;
        device->launches[index].number = 0;
        if (tsrt_launch_requests[index].release)
            tsrt_launch_requests[index].release(tsrt_launch_requests[index].closure);
    }
    return found;
}

uint64_t tsrt_start(const struct __ts_launch *request, uint64_t ordinal) {
    if (!device->slots)
        build_device();
    for (size_t index = 0; index < TS_MAX_LAUNCHES; index++) {
        ts_emulated_launch *launch = &device->launches[index];
        if (launch->number)
            continue;
        tsrt_launch_requests[index] = *request;
        *launch =
            (ts_emulated_launch){.number = ++launch_count,
                                 .ordinal = ordinal,
                                 .grid = {request->grid[0], request->grid[1], request->grid[2]},
                                 .block = {request->block[0], request->block[1], request->block[2]},
                                 .shared_count = 1,
                                 .shared = {{__ts_dynamic_shared, request->dynamic_shared}}};
        device->has_debug_state &= !tsrt_needs_window(launch);
        may_have_room = true;
        tsrt_order_launch_begins(launch);
        return launch->number;
    }
    return 0;
}

bool tsrt_has_ended(uint64_t number) {
    for (size_t index = 0; index < TS_MAX_LAUNCHES; index++)
        if (device->launches[index].number == number)
            return is_over(&device->launches[index]);
    return true;
}

static uint64_t threads_held_by(const ts_emulated_launch *launch) {
    return (ts_volume(launch->block) + TS_LANES - 1) / TS_LANES * TS_LANES;
}

static bool in_window(const ts_emulated_launch *launch, const uint8_t *bits, uint64_t tile) {
    return bits[(tile - launch->window) / 8] >> (tile - launch->window) % 8 & 1;
}

static void begin_tile(ts_resident *tile, ts_emulated_launch *launch) {
    *tile = (ts_resident){launch,
                          launch->begun++,
                          tile->fibers,
                          tile->shared,
                          tile->slot,
                          ts_volume(launch->block),
                          .shuffle = tsrt_random()};
    tile->live_count = tile->size;
    for (uint32_t thread = 0; thread < tile->size; thread++)
        ts_mask_add(&tile->live, thread);
    if (tsrt_needs_window(launch)) {
        if (tile->index - launch->window >= TS_WINDOW_TILES ||
            in_window(launch, launch->frozen, tile->index))
            device->has_debug_state = false;
        else
            tile->is_wanted = in_window(launch, launch->wanted, tile->index);
    }
    resident_threads += threads_held_by(launch);
    tsrt_resident_count++;
    tsrt_order_tile_begins(tile);
}

static ts_fiber *begin_thread(ts_resident *tile, uint32_t thread) {
    const struct __ts_launch *request = tsrt_request_of(tile->launch);
    ts_fiber *fiber = &tile->fibers[thread];
    // Stacks that began at one offset in their pages would compete for a few of the cache's sets.
    uint64_t top = device->stacks +
                   ((uint64_t)tile->slot * TS_TILE_THREADS + thread + 1) * STACK_STRIDE -
                   (uint64_t)thread % STAGGERED_STACKS * STAGGER;
    *fiber = (ts_fiber){.context.general = {[TS_RAX] = (uint64_t)request->enter,
                                            [TS_RDI] = (uint64_t)request->closure,
                                            [TS_RSP] = top - 16,
                                            [TS_RIP] = (uint64_t)tsrt_begin_thread},
                        .tile = tile,
                        .stack_top = top,
                        .index = ts_coordinates(thread, tile->launch->block),
                        .thread = thread,
                        .is_between_safepoints = true};
    return fiber;
}

// As on a GPU, an older launch has all its tiles begun before a newer one gets any.
static ts_resident *admit_tile(void) {
    ts_emulated_launch *oldest = NULL;
    for (ts_emulated_launch *each = device->launches; each < device->launches + TS_MAX_LAUNCHES;
         each++)
        if (each->number && each->begun < ts_volume(each->grid) &&
            (!oldest || each->number < oldest->number))
            oldest = each;
    if (!oldest || tsrt_resident_count == device->slots ||
        resident_threads + threads_held_by(oldest) >
            (uint64_t)tsrt_multiprocessors() * TSRT_SM_THREADS)
        return NULL;
    ts_resident *tile = device->residents;
    while (tile->launch)
        tile++;
    begin_tile(tile, oldest);
    return tile;
}

ts_fiber *tsrt_admit_thread(void) {
    if (newcomer && newcomers_started < newcomer->size)
        return begin_thread(newcomer, newcomers_started++);
    newcomer = may_have_room ? admit_tile() : NULL;
    may_have_room = newcomer;
    newcomers_started = newcomer != NULL;
    return newcomer ? begin_thread(newcomer, 0) : NULL;
}

void tsrt_reach_kernel(ts_fiber *fiber) {
    ts_emulated_launch *launch = fiber->tile->launch;
    fiber->kernel_frame = fiber->context.general[TS_RBP];
    // The kernel never returns, so backtraces can leave out the code that launched it.
    ((uint64_t *)fiber->kernel_frame)[1] = tsrt_kernel_caller; // NOLINT(performance-no-int-to-ptr)
    if (launch->first_safepoint)
        return;
    launch->first_safepoint = tsrt_pc(fiber);
    if (device->stops_at_launch)
        tsrt_request_stop(TS_STOP_LAUNCHED, fiber);
}

static void end_launch(ts_emulated_launch *launch) {
    tsrt_order_launch_ends(launch);
    tsrt_launch_has_ended = true;
}

static void end_tile(ts_resident *tile) {
    ts_emulated_launch *launch = tile->launch;
    tsrt_order_tile_ends(tile);
    tile->launch = NULL;
    tile->gathered = (ts_mask){0};
    if (device->shared_owner == tile)
        device->shared_owner = NULL;
    device->tile_run.has_lost_tile |= device->tile_run.tile == tile;
    resident_threads -= threads_held_by(launch);
    tsrt_resident_count--;
    may_have_room = true;
    if (++launch->ended == ts_volume(launch->grid))
        end_launch(launch);
}

void tsrt_end_thread(ts_fiber *fiber) {
    ts_resident *tile = fiber->tile;
    ts_mask_remove(&tile->live, fiber->thread);
    tsrt_progress++;
    if (!--tile->live_count) {
        end_tile(tile);
        return;
    }
    tsrt_open_warp(tile, fiber->thread / TS_LANES);
    tsrt_open_barriers(tile);
}

void tsrt_abort_launches(void) {
    newcomer = NULL;
    TSRT_EACH_TILE (tile)
        end_tile(tile);
    for (ts_emulated_launch *each = device->launches; each < device->launches + TS_MAX_LAUNCHES;
         each++)
        if (each->number && !is_over(each)) {
            each->begun = each->ended = ts_volume(each->grid);
            end_launch(each);
        }
}

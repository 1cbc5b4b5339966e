// Launches, and the bounded set of their tiles that exist at one time.
#include "emulator/checks/choice.h"
#include "emulator/checks/ordering.h"
#include "emulator/checks/windows.h"
#include "emulator/device/device.h"
#include "emulator/execution/tiles.h"

static ts_emulator *const device = &tilescope_emulator;

bool tsrt_launch_has_ended;
uint32_t tsrt_resident_count;

static uint64_t launch_count, resident_threads;
static bool may_have_room;
// The tile whose threads are being brought to their first line.
static ts_resident *newcomer;
static uint32_t newcomers_started;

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

uint64_t tsrt_start(const struct tsrt_launch *request, uint64_t ordinal) {
    if (!device->slots) {
        tsrt_build_places();
        tsrt_catch_signals();
    }
    for (size_t index = 0; index < TS_MAX_LAUNCHES; index++) {
        ts_emulated_launch *launch = &device->launches[index];
        if (launch->number)
            continue;
        tsrt_launch_requests[index] = *request;
        *launch = (ts_emulated_launch){
            .number = ++launch_count,
            .ordinal = ordinal,
            .grid = {request->grid[0], request->grid[1], request->grid[2]},
            .block = {request->block[0], request->block[1], request->block[2]}};
        tsrt_lay_out_window(launch);
        if (tsrt_cluster_size(launch) > device->slots)
            tsrt_die("A cluster of %u tiles does not fit. Raise TILESCOPE_SMS.",
                     tsrt_cluster_size(launch));
        device->has_debug_state &= !tsrt_needs_window(launch);
        may_have_room = true;
        tsrt_choose_tiles(launch);
        tsrt_order_launch_begins(launch);
        tsrt_start_time_limit(launch);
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

static void count_resident(const ts_emulated_launch *launch) {
    resident_threads += threads_held_by(launch);
    tsrt_resident_count++;
}

static void begin_tile(ts_resident *tile, ts_emulated_launch *launch, uint64_t cluster,
                       uint32_t rank) {
    tsrt_occupy(tile, launch, tsrt_tile_in_cluster(launch, cluster, rank));
    launch->begun++;
    tile->cluster = cluster;
    tile->rank = rank;
    tile->shuffle = tsrt_random();
    tsrt_begin_translated_tile(tile, tsrt_shared_window(), &tsrt_scheduled_hooks);
    if (tsrt_needs_window(launch)) {
        if (tile->index - launch->window >= TS_WINDOW_TILES ||
            in_window(launch, launch->frozen, tile->index))
            device->has_debug_state = false;
        else
            tile->is_wanted = in_window(launch, launch->wanted, tile->index);
    }
    count_resident(launch);
    tsrt_order_tile_begins(tile);
}

static ts_fiber *begin_thread(ts_resident *tile, uint32_t thread) {
    ts_fiber *fiber = &tile->fibers[thread];
    *fiber = (ts_fiber){.context.general[TS_RIP] = (uint64_t)tsrt_begin_thread,
                        .tile = tile,
                        .index = ts_coordinates(thread, tile->launch->block),
                        .thread = thread,
                        .is_between_safepoints = true};
    tsrt_begin_translated_thread(fiber);
    return fiber;
}

// As on a GPU, an older launch has all its tiles begun before a newer one gets any.
ts_emulated_launch *tsrt_next_launch(void) {
    ts_emulated_launch *oldest = NULL;
    for (ts_emulated_launch *each = device->launches; each < device->launches + TS_MAX_LAUNCHES;
         each++)
        if (each->number && each->begun < ts_volume(each->grid) &&
            (!oldest || each->number < oldest->number))
            oldest = each;
    return oldest;
}

static bool has_room_for(const ts_emulated_launch *launch) {
    uint32_t tiles = tsrt_cluster_size(launch);
    return !tsrt_resident_count || (tsrt_resident_count + tiles <= device->slots &&
                                    resident_threads + tiles * threads_held_by(launch) <=
                                        (uint64_t)tsrt_multiprocessors() * TSRT_SM_THREADS);
}

// Returns its first tile.
static ts_resident *admit_cluster(void) {
    ts_emulated_launch *launch = tsrt_next_launch();
    if (!launch || !has_room_for(launch) || tsrt_is_overdue(launch))
        return NULL;
    uint32_t size = tsrt_cluster_size(launch);
    uint64_t cluster = launch->begun / size;
    uint16_t peers[TS_MOST_CLUSTER_TILES] = {0};
    for (uint32_t rank = 0, slot = 0; rank < size; slot++)
        if (!device->residents[slot].launch)
            peers[rank++] = slot;
    for (uint32_t rank = 0; rank < size; rank++) {
        begin_tile(&device->residents[peers[rank]], launch, cluster, rank);
        memcpy(device->residents[peers[rank]].peers, peers, sizeof peers);
    }
    return &device->residents[peers[0]];
}

static ts_fiber *next_newcomer(void) {
    if (newcomer && newcomers_started < newcomer->size)
        return begin_thread(newcomer, newcomers_started++);
    newcomer = newcomer && newcomer->launch ? tsrt_peer(newcomer, newcomer->rank + 1) : NULL;
    newcomer = newcomer ?: may_have_room ? admit_cluster() : NULL;
    may_have_room = newcomer;
    newcomers_started = newcomer != NULL;
    return newcomer ? begin_thread(newcomer, 0) : NULL;
}

// Code without lines has no first line to run to.
ts_fiber *tsrt_admit_thread(void) {
    ts_fiber *fiber;
    do
        fiber = next_newcomer();
    while (fiber && fiber->kernel_frame);
    return fiber;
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

static void end_launch(void) {
    tsrt_hide_progress();
    tsrt_order_launch_ends();
    tsrt_launch_has_ended = true;
}

void tsrt_take_over(ts_emulated_launch *launch, uint64_t begun) {
    TSRT_EACH_TILE (tile)
        count_resident(launch);
    launch->begun = begun;
    launch->ended = begun - tsrt_resident_count;
    if (is_over(launch))
        end_launch();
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
        end_launch();
}

void tsrt_end_thread(ts_fiber *fiber) {
    ts_resident *tile = fiber->tile;
    ts_mask_remove(&tile->live, fiber->thread);
    tsrt_progress++;
    tile->at_cluster_barrier -= fiber->cluster_phase > tile->cluster_phase;
    if (!--tile->live_count) {
        tsrt_open_cluster_barrier(tile);
        end_tile(tile);
        return;
    }
    ts_fiber *suspect = tile->live_count == 1 ? tsrt_report_held_reads(tile) : NULL;
    if (suspect)
        tsrt_request_stop(TS_STOP_RACE, suspect);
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
            end_launch();
        }
}

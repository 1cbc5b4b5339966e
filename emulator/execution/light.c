// The light executor runs a launch that nobody is looking at. Each core takes one tile after
// another, and runs it to its end in a slot and a window of its own.
//
// A tile runs in *passes*, each of which gives a turn to every thread that is awake (passes.S). A
// turn ends at a barrier, at a collective instruction, at a volatile access, or when its budget is
// spent. At `bar.sync 0` a thread only sleeps until the tile's next *phase*, which begins when all
// are there. For any other wait it is blocked as on the scheduler, whose code opens barriers and
// warps between passes.
//
// A tile that faults, or that can get no further by itself, stays in its slot, and the scheduler
// takes it over with the rest of the launch. So there is only one judge of faults and deadlocks.
// It also takes over a tile that has run for long, if that may be waiting for one yet to begin,
// and a launch that is past its time limit.
#include "emulator/execution/light.h"

#include "emulator/checks/detector.h"
#include "emulator/checks/findings.h"
#include "emulator/checks/ordering.h"
#include "emulator/checks/spans.h"
#include "emulator/checks/windows.h"
#include "emulator/execution/cores.h"
#include "emulator/execution/passes.h"

enum { TURNS_PER_LOOK_AT_CLOCK = 2048, MICROSECONDS_ALONE = 100 };
enum { PASSES_BEFORE_SUSPICION = 256, PASSES_PER_WATCHED_PASS = 16 };
enum { TURNS_OF_POSSIBLE_WAITING = 1 << 15 };
static const uint64_t PHASES_PER_TILE = 1ULL << 32, NEVER = UINT64_MAX;

static ts_emulator *const device = &tilescope_emulator;
static ts_emulated_launch *launch;
static uint64_t start_time, turns, patience;

static const ts_ptx_hooks hooks = {.safepoint = tsrt_light_safepoint,

                                   .decode = tsrt_decode,
                                   .barrier = tsrt_light_barrier,
                                   .end_budget = tsrt_light_yield,
                                   .exit = tsrt_light_exit};

// The fiber learns where its thread stands.
static ts_fiber *update_fiber(const tsrt_light_thread *thread) {
    ts_fiber *fiber = tsrt_locate_stack(&thread->ptx);
    fiber->context.general[TS_RIP] = thread->pc - TSRT_PAST_SAFEPOINT;
    fiber->context.general[TS_RBP] = thread->rbp;
    return fiber;
}

// Those that sleep at bar.sync 0 come to wait there in the scheduler's way.
static void block_sleepers(tsrt_tile *tile, ts_resident *resident) {
    for (tsrt_light_thread *thread = tile->threads; tile->at_barrier; thread++) {
        if (thread->wake != tile->phase + 1)
            continue;
        thread->wake = NEVER;
        thread->is_blocked = true;
        tsrt_wait_at_barrier(&resident->fibers[thread->ptx.linear], 0, 0, TSRT_ONLY_WAIT, false);
        tile->at_barrier--;
    }
}

// Returns whether any thread can go on that could not.
static bool open_as_scheduler(tsrt_tile *tile, ts_resident *resident) {
    block_sleepers(tile, resident);
    ts_mask before = resident->blocked;
    uint32_t warps = tsrt_warps(resident), woken = 0;
    for (uint32_t warp = 0; warp < warps; warp++) {
        TS_EACH_BIT (lane, before.warp[warp])
            update_fiber(&tile->threads[warp * TS_LANES + lane]);
        tsrt_open_warp(resident, warp);
    }
    tsrt_open_barriers(resident);
    for (uint32_t warp = 0; warp < warps; warp++)
        TS_EACH_BIT (lane, before.warp[warp] & ~resident->blocked.warp[warp]) {
            tile->threads[warp * TS_LANES + lane].wake = 0;
            tile->threads[warp * TS_LANES + lane].is_blocked = false;
            woken++;
        }
    return woken;
}

static bool sleep_at_one_place(const tsrt_tile *tile, uint32_t size) {
    for (uint32_t thread = 1; thread < size; thread++)
        if (tile->threads[thread].pc != tile->threads[0].pc)
            return false;
    return !tsrt_is_in_library(tile->threads[0].pc - TSRT_PAST_SAFEPOINT);
}

// Returns whether any thread is awake.
static bool wake_threads(tsrt_tile *tile, ts_resident *resident) {
    bool is_full = tile->at_barrier == resident->live_count;
    // The race detector looks closely only at a barrier that threads do not reach together.
    if (is_full && tsrt_detects_races()) {
        is_full =
            resident->live_count == resident->size && sleep_at_one_place(tile, resident->size);
        if (is_full)
            tsrt_order_uniform_barrier(update_fiber(tile->threads)->tile);
    }
    if (is_full) {
        uint32_t passed = ++tile->phase % PHASES_PER_TILE;
        if (!(passed & (passed - 1)))
            tsrt_reconsider_quiet_reads(resident);
        tile->at_barrier = 0;
        return true;
    }
    bool is_awake = tile->yields;
    if (!is_awake || resident->warps_in_sync || resident->barriers_in_use ||
        resident->at_cluster_barrier)
        is_awake |= open_as_scheduler(tile, resident);
    return is_awake;
}

static uint64_t state_of(const tsrt_light_thread *thread) {
    return tsrt_hash_stack(thread->pc, thread->rsp, thread->ptx.stack_low + thread->ptx.stack_size);
}

typedef struct {
    uint64_t passes, end, writes;
    uint64_t states[TS_TILE_THREADS];
} watch;

// Now and then it watches a few passes, for a tile that writes nothing and comes back to a state.
static bool seems_to_spin(tsrt_tile *tile, const ts_resident *resident, watch *it) {
    if (++it->passes < PASSES_BEFORE_SUSPICION)
        return false;
    if (!(it->passes & (it->passes - 1))) {
        tsrt_clear_spans(tsrt_spans_of(resident));
        it->end = it->passes + it->passes / PASSES_PER_WATCHED_PASS;
        it->writes = tile->writes;
        TS_EACH_THREAD (index, &resident->live)
            it->states[index] = state_of(&tile->threads[index]);
        return false;
    }
    if (it->passes > it->end || tile->writes != it->writes)
        return false;
    TS_EACH_THREAD (index, &resident->live)
        if (state_of(&tile->threads[index]) != it->states[index])
            return false;
    return true;
}

static void look_at_clock(const ts_resident *resident) {
    if ((turns += resident->size) < TURNS_PER_LOOK_AT_CLOCK)
        return;
    turns = 0;
    // The race detector has one core's worth of state.
    if (!tsrt_detects_races() && tsrt_microseconds() - start_time > MICROSECONDS_ALONE)
        tsrt_call_helpers();
    tsrt_show_progress(launch, resident->index);
}

// False if the tile has not ended.
static bool run_tile(tsrt_tile *tile, ts_resident *resident) {
    tile->free_stack = tile->first_stack;
    tile->phase = tile->next_tiles_phase;
    tile->next_tiles_phase += PHASES_PER_TILE;
    watch spins;
    spins.passes = spins.end = spins.writes = 0;
    for (uint64_t waited = 0;;) {
        tsrt_refresh_spans(resident);
        tile->yields = 0;
        tsrt_run_pass(&tile->ptx, &tile->threads->ptx, tsrt_spans_of(resident)->table,
                      tile->ptx.shared);
        if (tile->core.has_faulted || tsrt_has_been_aborted())
            return false;
        if (!resident->slot)
            look_at_clock(resident);
        if (tile->at_barrier < resident->live_count) {
            resident->live_count = 0;
            for (uint32_t warp = 0; warp < tsrt_warps(resident); warp++)
                resident->live_count += __builtin_popcount(resident->live.warp[warp]);
        }
        if (!resident->live_count)
            return true;
        if (!wake_threads(tile, resident) || tile->core.has_faulted ||
            (waited += tile->yields + 1) > patience || seems_to_spin(tile, resident, &spins) ||
            tile->phase + 2 == tile->next_tiles_phase || tsrt_is_overdue(launch))
            return false;
    }
}

static void prepare_threads(tsrt_tile *tile, ts_resident *resident) {
    for (uint32_t index = 0; index < resident->size; index++) {
        tsrt_light_thread *thread = &tile->threads[index];
        ts_fiber *fiber = &resident->fibers[index];
        // The registers are written when they are needed.
        memset(&fiber->tile, 0, sizeof *fiber - offsetof(ts_fiber, tile));
        fiber->tile = resident;
        fiber->index = thread->ptx.index;
        fiber->thread = index;
        thread->wake = thread->is_blocked = 0;
        thread->pc = (uint64_t)tsrt_enter_kernel;
        thread->live_word = &resident->live.warp[index / TS_LANES];
        thread->other_lanes = ~(1U << index % TS_LANES);
    }
    tsrt_light_thread *end = &tile->threads[resident->size];
    *end = (tsrt_light_thread){.pc = (uint64_t)tsrt_end_pass};
    tile->core = (tsrt_core){&end->ptx};
    tile->next_tiles_phase = tile->at_barrier = 0;
    tsrt_own_core = &tile->core;
}

static void hand_over(tsrt_tile *tile, ts_resident *resident) {
    if (tile->core.has_faulted)
        update_fiber(&tile->threads[device->fault.fiber->thread]);
    if (tile->core.has_faulted || tsrt_has_been_aborted())
        return;
    block_sleepers(tile, resident);
    TS_EACH_THREAD (index, &resident->live) {
        ts_fiber *fiber = update_fiber(&tile->threads[index]);
        fiber->context.general[TS_RSP] = tile->threads[index].rsp;
        fiber->context.general[TS_RAX] = tile->threads[index].rax;
        tsrt_set_fixed_registers(fiber);
        // The kernel is to return to the scheduler.
        ((uint64_t *)fiber->kernel_frame)[1] = tsrt_kernel_caller; // NOLINT(*-int-to-ptr)
    }
    tsrt_set_hooks(tile, &tsrt_scheduled_hooks);
}

static uint8_t *window_of(uint32_t core) {
    static __thread uint8_t *own;
    if (!core)
        return tsrt_shared_window();
    return own ?: (own = tsrt_new_window(TS_SHARED_WINDOW));
}

static void work(uint32_t core) {
    ts_resident *resident = &device->residents[core];
    uint8_t *window = window_of(core);
    for (uint64_t index; tsrt_take_tile(&index);) {
        tsrt_occupy(resident, launch, index);
        tsrt_tile *tile = tsrt_begin_translated_tile(resident, window, &hooks);
        if (!tsrt_own_core || tile->next_tiles_phase > NEVER - 2 * PHASES_PER_TILE)
            prepare_threads(tile, resident);
        tsrt_order_tile_begins(resident);
        if (!run_tile(tile, resident)) {
            tsrt_stop_sharing_out(tile->core.has_faulted);
            hand_over(tile, resident);
            return;
        }
        tsrt_order_tile_ends(resident);
        resident->launch = NULL;
        if (tsrt_is_overdue(launch))
            tsrt_stop_sharing_out(false);
    }
}

static bool is_light(const struct tsrt_launch *request) {
    const ts_translated_kernel *kernel = request->translated;
    const ts_translated_module *module = request->module;
    if (kernel->needs_scheduler || module->has_lines || request->is_cooperative)
        return false;
    // Only the scheduler can tell whether a store has changed anything.
    return !device->is_debugged && !tsrt_wants_lines() &&
           !(tsrt_detects_races() && tsrt_ignores(TS_SAME_VALUE));
}

bool tsrt_run_lightly(void) {
    launch = tsrt_resident_count ? NULL : tsrt_next_launch();
    if (!launch || launch->begun || !is_light(tsrt_request_of(launch)) ||
        tsrt_cluster_size(launch) > 1)
        return false;
    start_time = tsrt_microseconds();
    turns = 0;
    const ts_translated_kernel *kernel = tsrt_request_of(launch)->translated;
    patience = kernel->may_wait ? TURNS_OF_POSSIBLE_WAITING : NEVER;
    device->shared_owner = device->residents;
    uint64_t begun = tsrt_share_out(ts_volume(launch->grid), work);
    if (!device->residents->launch)
        device->shared_owner = NULL;
    tsrt_progress++;
    tsrt_take_over(launch, begun);
    return tsrt_launch_has_ended;
}

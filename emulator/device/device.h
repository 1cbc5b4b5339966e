// What the parts of the emulated device need of each other.
#pragma once

#include "emulator/device/switch.h"
#include "emulator/instructions/executor.h"

#pragma GCC visibility push(hidden)

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument.
#define TSRT_EACH_TILE(tile)                                                                       \
    for (ts_resident *tile = tilescope_emulator.residents;                                         \
         tile < tilescope_emulator.residents + tilescope_emulator.slots; tile++)                   \
        if (tile->launch)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint64_t tsrt_pc(const ts_fiber *fiber) {
    return fiber->context.general[TS_RIP];
}

static inline uint32_t tsrt_runnable(const ts_resident *tile, uint32_t warp) {
    return tile->live.warp[warp] & ~tile->blocked.warp[warp] & ~tile->frozen.warp[warp];
}

static inline uint32_t tsrt_warps(const ts_resident *tile) {
    return (tile->size + TS_LANES - 1) / TS_LANES;
}

static inline ts_fiber *tsrt_lane(const ts_resident *tile, uint32_t warp, uint32_t lane) {
    return &tile->fibers[warp * TS_LANES + lane];
}

// safepoints.c

const ts_safepoint_record *tsrt_safepoint_record(uint64_t safepoint);
// 0 for a thread between safepoints.
uint32_t tsrt_safepoint_kinds(const ts_fiber *fiber);
enum { TSRT_MOST_FRAMES = 256 };
ts_position tsrt_position(const ts_fiber *fiber, uint64_t room[TSRT_MOST_FRAMES]);

// names.c

// The plain name in a mangled symbol: "sums" for a variable `sums` in a function in a namespace.
void tsrt_name_in_source(const char *symbol, bool is_function, char *name, size_t room);

// places.c

// Memory of which only the pages that are touched cost anything.
void *tsrt_reserve(size_t size);
// Reserves the slots for resident tiles.
void tsrt_build_places(void);
// Makes the slot hold a tile of the launch, with all its threads live.
void tsrt_occupy(ts_resident *tile, ts_emulated_launch *launch, uint64_t index);
// Room for the stacks of the slot's threads. It moves if it has to grow.
uint64_t tsrt_stacks_of(const ts_resident *tile, size_t size);
bool tsrt_is_in_a_stack(const void *address);

// state.c and residency.c

// By their place in tilescope_emulator.launches.
extern struct tsrt_launch tsrt_launch_requests[TS_MAX_LAUNCHES];
// Gives queued tiles the free places. Returns a thread that has not yet come to its kernel's first
// line, or NULL.
ts_fiber *tsrt_admit_thread(void);
// The launch whose tiles are the next to begin, or NULL.
ts_emulated_launch *tsrt_next_launch(void);
// The light executor has begun this many tiles. Those that it left in their slots become resident.
void tsrt_take_over(ts_emulated_launch *launch, uint64_t begun);
void tsrt_reach_kernel(ts_fiber *fiber);
void tsrt_end_thread(ts_fiber *fiber);
void tsrt_abort_launches(void);
// Frees what ended launches hold, and says whether there were any. Only the host may call it.
bool tsrt_reap(void);
extern bool tsrt_launch_has_ended;
extern uint32_t tsrt_resident_count;
// Puts the thread's built-in variables and shared memory in place.
void tsrt_install(const ts_fiber *fiber);

// barriers.c and warps.c

// The caller ends the thread's turn.
void tsrt_mark_blocked(ts_fiber *fiber, ts_blockage blockage, uint32_t operation, uint32_t expected,
                       uint64_t operand);
void tsrt_wait_at_barrier(ts_fiber *fiber, uint32_t barrier, uint32_t expected,
                          tsrt_barrier_kind kind, bool predicate);
// `member` is the thread's entry in an array for its tile. With a mask of 0 it meets whichever
// lanes come.
void tsrt_wait_for_lanes(ts_fiber *fiber, tsrt_member *member, uint32_t mask,
                         tsrt_collective *perform, bool orders_memory);
void tsrt_unblock(ts_fiber *fiber);
// Releases whoever can go on, now that this thread waits or has exited.
void tsrt_open_barriers(ts_resident *tile);
void tsrt_open_warp(ts_resident *tile, uint32_t warp);
// The same after a turn of this thread, which can complete no group but its own.
void tsrt_open_warp_of(ts_fiber *fiber);
// Answers __activemask for the lanes that have asked.
void tsrt_answer_active_masks(ts_resident *tile, uint32_t warp);

// clusters.c

ts_dim3 tsrt_cluster_shape(const ts_emulated_launch *launch);
uint32_t tsrt_cluster_size(const ts_emulated_launch *launch);
// The index in the grid of a cluster's tile.
uint64_t tsrt_tile_in_cluster(const ts_emulated_launch *launch, uint64_t cluster, uint32_t rank);
// NULL if the cluster has no such tile, or that has ended.
ts_resident *tsrt_peer(const ts_resident *tile, uint32_t rank);
void tsrt_join_cluster_barrier(ts_fiber *fiber);
// False if all have arrived already.
bool tsrt_await_cluster_barrier(ts_fiber *fiber);
void tsrt_open_cluster_barrier(const ts_resident *tile);

// progress.c

// Call it often. It keeps one line on the terminal up to date, once a launch has taken long.
void tsrt_show_progress(const ts_emulated_launch *launch, uint64_t ended);
void tsrt_hide_progress(void);
uint64_t tsrt_microseconds(void);

// idleness.c

typedef enum { TSRT_STILL, TSRT_POLLING, TSRT_WORKING } tsrt_activity;
// At a safepoint, a thread's state is its place and its stack.
uint64_t tsrt_hash_stack(uint64_t pc, uint64_t low, uint64_t top);
tsrt_activity tsrt_judge_turn(ts_fiber *fiber, bool has_progressed, uint32_t lines);

// turns.c

// The tile's next thread and its budget, or NULL when the tile's turn is over.
ts_fiber *tsrt_next_in_tile(ts_resident *tile, int32_t *budget, tsrt_activity *activity);
// 0 without a seed.
uint32_t tsrt_random(void);

// lanes.c and lockstep.c

bool tsrt_is_in_lockstep(const ts_resident *tile);
// Those of `lanes` that are at the same place as `lane`, and in the same calls.
uint32_t tsrt_lanes_with(const ts_resident *tile, uint32_t warp, uint32_t lanes, uint32_t lane);
// The lanes that are furthest behind, and at one place.
uint32_t tsrt_leading_lanes(const ts_resident *tile, uint32_t warp);
ts_fiber *tsrt_next_in_warp(ts_resident *tile, uint32_t warp);

// breakpoints.c

// NULL if none of the user's breakpoints is there.
const ts_armed_safepoint *tsrt_armed_at(uint64_t safepoint);
// Those of these lanes, all at one safepoint, that hit a breakpoint there.
uint32_t tsrt_hitting_lanes(const ts_resident *tile, uint32_t warp, uint32_t lanes);
// Records the next hit among the gathered threads, and returns the one to show. NULL after the
// last.
ts_fiber *tsrt_deliver(ts_resident *tile, const ts_fiber *last_focus);
void tsrt_record_hit(ts_resident *tile, const ts_mask *threads);
// Whether the debugger waits for this thread in particular: in `next`, `finish` and the like.
bool tsrt_is_being_stepped(const ts_fiber *fiber, int why);
bool tsrt_is_called_by_debugger(const ts_fiber *fiber);

// arrivals.c and tile_run.c

// Notes where each warp of the tile stands as a tile run begins.
void tsrt_begin_tile_run(ts_resident *tile);
// Why the tile run is over, now that no warp can go further.
ts_stop_reason tsrt_end_of_tile_run(const ts_resident *tile);
// Whether a warp whose leading lanes are these has gone far enough.
bool tsrt_ends_tile_run(const ts_resident *tile, uint32_t warp, uint32_t lanes);
// The next thread to run, or NULL with the reason why the tile run is over.
ts_fiber *tsrt_next_on_tile_run(int32_t *budget, ts_stop_reason *reason);

// requests.c

extern struct tsrt_requests {
    bool wants_to_yield; // The current thread's turn is over.
    ts_stop_reason stop;
    ts_fiber *subject; // Of that stop.
    void (*after_access)(ts_fiber *thread);
} tsrt_requests;
// The stop happens when the scheduler next has the CPU.
void tsrt_request_stop(ts_stop_reason reason, ts_fiber *subject);
void tsrt_cancel_stop(void);

// scheduler.c

const ts_context *tsrt_schedule(int why);
// Why the scheduler last gave the CPU back to the host.
typedef enum { TSRT_INTERRUPTED, TSRT_LAUNCH_ENDED, TSRT_WAITING, TSRT_STALLED } tsrt_outcome;
extern tsrt_outcome tsrt_last_outcome;

// faults.c and deadlocks.c

void tsrt_catch_signals(void);
// Reports the fault, unless a debugger has, and makes it the device's sticky error.
void tsrt_retire_fault(void);
// These two also record the failure.
void tsrt_print_deadlock(void);
void tsrt_print_running_tiles(const ts_emulated_launch *launch);

// time_limit.c

void tsrt_start_time_limit(const ts_emulated_launch *launch);
// The executors leave such a launch to the host. `launch` may be NULL.
bool tsrt_is_overdue(const ts_emulated_launch *launch);
// If a launch is overdue, this reports it and exits.
void tsrt_enforce_time_limit(void);

// launch_counts.c

// Whether the debugger must say which of its tiles are wanted or frozen.
bool tsrt_needs_window(const ts_emulated_launch *launch);

#pragma GCC visibility pop

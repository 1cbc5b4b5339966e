// Which earlier accesses a thread is ordered after.
//
// Each tile has a time, which every barrier, __syncwarp and fence in it advances. The barriers of a
// whole tile or warp need only the time of the latest. All else goes into vector clocks.
#pragma once

#include "emulator/checks/async.h"
#include "emulator/checks/clocks.h"
#include "emulator/checks/operations.h"
#include "emulator/checks/shadow.h"

typedef enum { TSRT_FOR_GRID, TSRT_FOR_TILE, TSRT_SCOPES } tsrt_scope;

enum { TSRT_TRAIL_DEPTH = 4 };

// Where a thread was in its kernel, cut down to the outermost calls.
typedef struct {
    uint64_t safepoint;
    uint64_t calls[TSRT_TRAIL_DEPTH]; // Outermost first, and then 0.
} tsrt_trail;

// A place that threads signal through. Shared memory has one address in all tiles.
typedef struct {
    const void *address;
    uint32_t owner;   // The number of the tile whose shared memory it is, or 0.
    uint8_t acquires; // For a read: a bit for each scope.
} tsrt_flag;

typedef struct {
    tsrt_clock known;
    tsrt_clock seen[TSRT_SCOPES];   // What the flags that it has read offer to a fence.
    tsrt_clock fenced[TSRT_SCOPES]; // What a flag that it sets will vouch for.
    uint32_t polled_at;             // Just after the time of its last poll.
    // A volatile read happens some time after its hook, so it counts at the thread's next step.
    tsrt_flag polled;
    tsrt_trail last_access;
    uint64_t unwritten_moves; // The pairs that have read unwritten memory, and have yet to store.
} tsrt_thread_history;

// A thread's asynchronous operations of one kind that it has not waited for.
typedef struct {
    uint32_t newest, commits;
    bool is_open; // A further copy can join the newest.
} tsrt_queue;

// What few kernels need.
typedef struct {
    tsrt_queue queues[TSRT_BY_MBARRIER];
    tsrt_trail last_signal; // To its tile, by an mbarrier or a flag in shared memory.
} tsrt_rare_history;

typedef struct {
    uint32_t first_tile, tiles; // Tile numbers.
    tsrt_operation *operation;
    bool looks_back; // CUB's or Thrust's own code has stored a status word.
} tsrt_launch_history;

typedef struct {
    const ts_resident *resident; // NULL between tiles.
    tsrt_launch_history *launch;
    uint32_t number, now;
    // Accesses before these times are ordered before all that the tile, or a warp, does next.
    uint32_t barrier, warp_barrier[TS_TILE_WARPS];
    uint32_t warp_exchange[TS_TILE_WARPS]; // This holds only for reads.
    bool has_clocks, has_polled, has_peers, has_rare;
    bool has_read_flag, has_acquired[TSRT_SCOPES]; // These only choose a remedy.
    tsrt_trail last_barrier;
    ts_mask awaited; // The threads that were live at the last barrier.
    tsrt_page *shared;
    uint32_t shared_pages; // How many it has used.
    tsrt_thread_history threads[TS_TILE_THREADS];
    tsrt_rare_history rare[TS_TILE_THREADS]; // Stale until `has_rare`.
} tsrt_tile_history;

// By slot. Each is NULL until its first tile begins.
extern tsrt_tile_history **tsrt_histories;

static inline tsrt_tile_history *tsrt_history_of(const ts_resident *tile) {
    return tsrt_histories[tile->slot];
}

tsrt_rare_history *tsrt_rare_history_of(tsrt_tile_history *tile, uint32_t thread);

// In a clock, a key names a thread, a warp, a tile, a thread's strong writes alone, its cp.async
// copies, or the tile's copies that signal one mbarrier.
enum { TSRT_WARP_KEYS = TS_TILE_THREADS, TSRT_TILE_KEY = 1536, TSRT_STRONG_KEYS = 2048 };
enum { TSRT_COPY_KEYS = 4096, TSRT_MBARRIER_KEYS = 8192, TSRT_KEY_BITS = 22 };

static inline uint64_t tsrt_key(uint32_t tile, uint32_t who) {
    return (uint64_t)tile << TSRT_KEY_BITS | who;
}

bool tsrt_clock_covers(tsrt_clock clock, tsrt_record earlier);
// By the thread's clock, or for an asynchronous access, by a wait.
bool tsrt_is_known(const tsrt_tile_history *tile, uint32_t thread, tsrt_record earlier);
// A flag that the thread has read vouches for it, whether or not a fence has followed.
bool tsrt_has_seen(const tsrt_tile_history *tile, uint32_t thread, tsrt_record earlier);

// It is of another launch, or of a copy, and that may be in no order with this launch.
static inline bool tsrt_may_be_rival(const tsrt_tile_history *tile, tsrt_record earlier) {
    return tsrt_has_rivals && earlier.tile - tile->launch->first_tile >= tile->launch->tiles;
}

// An earlier tile's shared memory was another memory.
static inline bool tsrt_is_ordered(const tsrt_tile_history *tile, uint32_t thread,
                                   tsrt_record earlier, bool is_shared) {
    if (earlier.tile == tile->number) {
        uint32_t warp = thread / TS_LANES;
        if (earlier.time < tile->barrier || (earlier.thread == thread && !tsrt_is_async(earlier)))
            return true;
        if (earlier.thread / TS_LANES == warp &&
            earlier.time <
                (earlier.kind < TSRT_WRITE ? tile->warp_exchange : tile->warp_barrier)[warp])
            return true;
    } else if ((is_shared && !tile->has_peers) ||
               earlier.tile - tile->launch->first_tile >= tile->launch->tiles) {
        return __builtin_expect(!tsrt_has_rivals, 1) || is_shared ||
               tsrt_follows(tile->launch->operation, earlier.tile);
    }
    return tile->has_clocks && tsrt_is_known(tile, thread, earlier);
}

// Hand-offs through a flag.
void tsrt_read_flag(tsrt_tile_history *tile, uint32_t thread, tsrt_flag read);
void tsrt_publish(tsrt_tile_history *tile, uint32_t thread, tsrt_flag written);
// The objects of barriers need no fences.
void tsrt_acquire(tsrt_tile_history *tile, uint32_t thread, const void *object);
// `tile` is a tile's number, or 0 for what the whole grid may acquire.
void tsrt_add_to_flag(const void *flag, uint32_t tile, tsrt_clock clock);
void tsrt_forward_flag(const void *from, const void *to, uint32_t tile);
static inline void tsrt_finish_poll(tsrt_tile_history *tile, uint32_t thread) {
    tsrt_thread_history *history = &tile->threads[thread];
    if (history->polled.address)
        tsrt_read_flag(tile, thread, history->polled);
    history->polled.address = NULL;
}
// Frees the clocks that are out of use, if there may be many. Hold no other clock across it.
void tsrt_tidy_clocks(void);
// No launch is running.
void tsrt_forget_clocks(void);

// async.c
bool tsrt_is_known_complete(const tsrt_tile_history *tile, uint32_t thread, tsrt_record earlier);
// The later is a wgmma, and one of its own threads has waited for the earlier.
bool tsrt_is_awaited_by_warpgroup(tsrt_record earlier, tsrt_record later);
// NULL for a thread's own access.
const char *tsrt_async_action(tsrt_record record);
// For a hazard of which either side is asynchronous.
const char *tsrt_async_remedy(tsrt_record earlier);

// remedies.c. NULL if the usual one will do.
const char *tsrt_ordering_remedy(const tsrt_tile_history *tile, tsrt_record earlier,
                                 tsrt_record later, bool is_shared);

// `frame` is the %rbp of the function that `pc` is in.
void tsrt_trace(const ts_fiber *thread, uint64_t pc, uint64_t frame, tsrt_trail *trail);
// Whether a thread can get from one place to the other. It is true if that is not known.
bool tsrt_trail_leads_to(const tsrt_trail *from, const tsrt_trail *to);
// Returns a thread to stop at, or NULL.
ts_fiber *tsrt_check_barrier(tsrt_tile_history *tile, const ts_mask *threads);

// Which earlier accesses a thread is ordered after.
//
// Each tile has a time, which every barrier, __syncwarp and fence in it advances. The barriers of a
// whole tile or warp need only the time of the latest. All else goes into vector clocks.
#pragma once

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

typedef struct {
    tsrt_clock known;
    tsrt_clock fenced[TSRT_SCOPES]; // What a flag that it sets will vouch for.
    // A volatile read happens some time after its hook, so it acquires at the thread's next step.
    const void *polled;
    tsrt_trail last_access;
} tsrt_thread_history;

typedef struct {
    uint32_t first_tile, tiles; // Tile numbers.
    tsrt_operation *operation;
} tsrt_launch_history;

typedef struct {
    const ts_resident *resident; // NULL between tiles.
    const tsrt_launch_history *launch;
    uint32_t number, now;
    // Accesses before these times are ordered before all that the tile, or a warp, does next.
    uint32_t barrier, warp_barrier[TS_TILE_WARPS];
    uint32_t warp_exchange[TS_TILE_WARPS]; // This holds only for reads.
    bool has_clocks, has_polled;
    ts_mask awaited; // The threads that were live at the last barrier.
    tsrt_page *shared;
    uint32_t shared_pages; // How many it has used.
    tsrt_thread_history threads[TS_TILE_THREADS];
} tsrt_tile_history;

// By slot. Each is NULL until its first tile begins.
extern tsrt_tile_history **tsrt_histories;

static inline tsrt_tile_history *tsrt_history_of(const ts_resident *tile) {
    return tsrt_histories[tile->slot];
}

// In a clock, a key names a thread, a warp, a tile, or a thread's strong writes alone.
enum { TSRT_WARP_KEYS = TS_TILE_THREADS, TSRT_TILE_KEY = 1536, TSRT_STRONG_KEYS = 2048 };
enum { TSRT_KEY_BITS = 12 };

static inline uint64_t tsrt_key(uint32_t tile, uint32_t who) {
    return (uint64_t)tile << TSRT_KEY_BITS | who;
}

bool tsrt_clock_covers(tsrt_clock clock, tsrt_record earlier);

// It is of another launch, or of a copy, and that may be in no order with this launch.
static inline bool tsrt_may_be_rival(const tsrt_tile_history *tile, tsrt_record earlier) {
    return tsrt_has_rivals && earlier.tile - tile->launch->first_tile >= tile->launch->tiles;
}

// An earlier tile's shared memory was another memory.
static inline bool tsrt_is_ordered(const tsrt_tile_history *tile, uint32_t thread,
                                   tsrt_record earlier, bool is_shared) {
    if (earlier.tile == tile->number) {
        uint32_t warp = thread / TS_LANES;
        if (earlier.time < tile->barrier || earlier.thread == thread)
            return true;
        if (earlier.thread / TS_LANES == warp &&
            earlier.time <
                (earlier.kind < TSRT_WRITE ? tile->warp_exchange : tile->warp_barrier)[warp])
            return true;
    } else if (is_shared || earlier.tile - tile->launch->first_tile >= tile->launch->tiles) {
        return __builtin_expect(!tsrt_has_rivals, 1) || is_shared ||
               tsrt_follows(tile->launch->operation, earlier.tile);
    }
    return tile->has_clocks && tsrt_clock_covers(tile->threads[thread].known, earlier);
}

// Hand-offs through a flag.
void tsrt_acquire(tsrt_tile_history *tile, uint32_t thread, const void *flag);
void tsrt_publish(tsrt_tile_history *tile, uint32_t thread, const void *flag, bool is_shared);
// `tile` is a tile's number, or 0 for what the whole grid may acquire.
void tsrt_add_to_flag(const void *flag, uint32_t tile, tsrt_clock clock);
void tsrt_forward_flag(const void *from, const void *to, uint32_t tile);
static inline void tsrt_finish_poll(tsrt_tile_history *tile, uint32_t thread) {
    tsrt_thread_history *history = &tile->threads[thread];
    if (history->polled)
        tsrt_acquire(tile, thread, history->polled);
    history->polled = NULL;
}
// Frees the clocks that are out of use, if there may be many. Hold no other clock across it.
void tsrt_tidy_clocks(void);
// No launch is running.
void tsrt_forget_clocks(void);

// `frame` is the %rbp of the function that `pc` is in.
void tsrt_trace(const ts_fiber *thread, uint64_t pc, uint64_t frame, tsrt_trail *trail);
// Returns a thread to stop at, or NULL.
ts_fiber *tsrt_check_barrier(tsrt_tile_history *tile, const ts_mask *threads);

// The threads of each tile that are blocked, and the words for them.
#pragma once

#include "engine/triage.h"
#include "model/loops.h"

// Threads of one tile that are blocked in one way, with one stack.
typedef struct {
    ts_mask threads;
    ts_frames frames;
    ts_frame place;
    ts_frames stands_at; // Where some are now, if that is elsewhere in their loop.
    ts_spin spin;
    ts_awaited *mbarrier;
    const ts_wait *wait;
    const ts_loop *loop; // An endless one, in which the threads still work.
} ts_blocked_group;

typedef struct {
    const ts_tile *tile;
    struct {
        const ts_thread_group *items;
        size_t count;
    } thread_groups;
    TS_LIST(ts_blocked_group) groups, loops;
    ts_mask waiting, spinning, frozen;
    ts_mask in_warpgroup; // These wait for a spinning warp of their warpgroup.
    bool works;           // Some warp is simply at work.
} ts_blocked_tile;

typedef struct {
    const ts_grid_state *grid_state;
    ts_triage *triage;
    TS_LIST(ts_blocked_tile) tiles; // By launch, then by index.
    uint64_t unreadable_threads;
    const char *why_unreadable;
    ts_map reachable; // By the address that it is from.
} ts_hang_search;

// Fills in `tiles`.
ts_error ts_find_blocked(ts_hang_search *search);
// The tile of that rank in its cluster, or NULL unless that one is resident and chosen.
const ts_blocked_tile *ts_blocked_peer(const ts_hang_search *search, const ts_tile *tile,
                                       uint32_t rank);
// Whether threads that spin could go on to this group's barrier, and so may be all that it lacks.
ts_error ts_is_held_up(ts_hang_search *search, const ts_blocked_tile *blocked,
                       const ts_blocked_group *group, bool *answer);

// "thread 3", or "32 threads (0-31)".
const char *ts_who(const ts_tile *tile, const ts_mask *threads);
const char *ts_verb(const ts_mask *threads, const char *plural, const char *singular);
const char *ts_barrier_name(const ts_wait *wait);
bool ts_same_barrier(const ts_wait *a, const ts_wait *b);
const char *ts_mbarrier_name(const ts_awaited *mbarrier);
// What the group does, and where: "wait at barrier 1 at a.cu:7".
const char *ts_blockage_text(const ts_blocked_group *group);
// A sentence on all the tile's threads but these, which begins with a space. It may be empty.
ts_error ts_describe_others(const ts_blocked_tile *blocked, const ts_mask *described,
                            const char **text);
// One about the group, with all but its message.
ts_finding ts_finding_at(const ts_hang_search *search, const ts_blocked_tile *blocked,
                         const char *kind, const ts_blocked_group *group);

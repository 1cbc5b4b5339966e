// What Tilescope asks of the thing that runs tiles.
#pragma once

#include "tilescope/effects.h"
#include "tilescope/host.h"
#include "tilescope/mbarriers.h"

// A target is opened anew for each stop, and all that it returns belongs to that stop. Compare the
// launches and tiles of two stops by their ids.

struct ts_arena;

// Names a launch for as long as the program lives.
typedef struct {
    uint32_t device;
    uint64_t grid;
} ts_launch_id;

static inline bool ts_same_launch(ts_launch_id a, ts_launch_id b) {
    return a.device == b.device && a.grid == b.grid;
}

typedef struct {
    ts_launch_id id;
    ts_dim3 grid, block;
    uint64_t cluster_tiles; // 1 without clusters.
    uint64_t entry;         // The kernel's first instruction; 0 when unknown.
    ts_dim3 cluster;        // Its shape, if it has more than one tile.
    uint64_t begun;         // How many of its tiles have begun; 0 when unknown.
} ts_launch;

// Which of its kernel's launches one is, counted from 0. It is known when the two are equal.
typedef struct {
    uint64_t first, last;
} ts_launch_number;

#define TS_UNKNOWN_LAUNCH ((ts_launch_number){0, UINT64_MAX})

typedef struct {
    uint32_t slot;
    uint64_t pc[TS_LANES];
} ts_warp;

// A resident tile.
typedef struct {
    const ts_launch *launch;
    uint64_t index;
    uint32_t sm;
    ts_mask live;                  // The threads that have not exited.
    ts_mask active;                // Those that their warp will run next.
    ts_warp *warps[TS_TILE_WARPS]; // By thread index / 32; NULL for a warp that has exited.
} ts_tile;

static inline uint64_t ts_thread_pc(const ts_tile *tile, uint32_t thread) {
    return tile->warps[thread / TS_LANES]->pc[thread % TS_LANES];
}

static inline ts_slot ts_thread_slot(const ts_tile *tile, uint32_t thread) {
    return (ts_slot){tile->launch->id.device, tile->sm, tile->warps[thread / TS_LANES]->slot,
                     thread % TS_LANES};
}

// Its position in its cluster.
static inline uint32_t ts_cluster_rank(const ts_tile *tile) {
    ts_dim3 at = ts_coordinates(tile->index, tile->launch->grid), shape = tile->launch->cluster;
    if (tile->launch->cluster_tiles == 1)
        return 0;
    return ts_linear((ts_dim3){at.x % shape.x, at.y % shape.y, at.z % shape.z}, shape);
}

// The index of the tile that has that position in this tile's cluster.
static inline uint64_t ts_cluster_member(const ts_tile *tile, uint32_t rank) {
    ts_dim3 at = ts_coordinates(tile->index, tile->launch->grid), shape = tile->launch->cluster;
    if (tile->launch->cluster_tiles == 1)
        return tile->index;
    ts_dim3 inner = ts_coordinates(rank, shape);
    return ts_linear((ts_dim3){at.x - at.x % shape.x + inner.x, at.y - at.y % shape.y + inner.y,
                               at.z - at.z % shape.z + inner.z},
                     tile->launch->grid);
}

// By launch, then by index: negative, zero or positive.
static inline int ts_tile_order(const ts_tile *a, const ts_tile *b) {
    ts_launch_id first = a->launch->id, second = b->launch->id;
    if (first.device != second.device)
        return first.device < second.device ? -1 : 1;
    if (first.grid != second.grid)
        return first.grid < second.grid ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

// Whether one of the tile's live threads is in that slot, and which.
static inline bool ts_tile_holds(const ts_tile *tile, ts_slot slot, uint32_t *thread) {
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)
        if (tile->warps[warp] && tile->warps[warp]->slot == slot.warp) {
            *thread = warp * TS_LANES + slot.lane;
            return tile->launch->id.device == slot.device && tile->sm == slot.sm &&
                   ts_mask_has(&tile->live, *thread);
        }
    return false;
}

typedef struct {
    const ts_tile **items; // By launch, then by index.
    size_t count;
} ts_tiles;

enum { TS_MAX_CALL_DEPTH = 256 };

// A thread's PC, then its return addresses.
typedef struct {
    uint32_t count;
    uint64_t pc[TS_MAX_CALL_DEPTH];
} ts_call_stack;

// One scalar or address for each thread of a tile.
typedef struct {
    uint64_t bits[TS_TILE_THREADS];
    const char *missing[TS_TILE_THREADS]; // Why a thread has none.
} ts_column;

// As a reason in a column: only the debugger's evaluator can tell. Compare by address.
extern const char ts_ask_host[];

// Where a variable lives in the threads that share one call stack.
typedef struct {
    bool in_memory;     // Reading it gives addresses, not values.
    bool host_misreads; // The debugger's own answer is known to be wrong.
    void *recipe;       // The target's own.
} ts_location;

// Threads of one tile that wait at one barrier instruction.
typedef struct {
    ts_mask threads;
    uint64_t pc;
    bool is_known; // Whether the next two are.
    uint32_t id, expected;
    bool spans_tiles;
    const char *name; // NULL for a tile's own barriers.
} ts_wait;

typedef struct {
    ts_wait *items;
    size_t count;
} ts_waits;

// A loop that does nothing but wait for something to change.
typedef struct {
    enum { TS_NO_SPIN, TS_SPIN_MEMORY, TS_SPIN_CLOCK, TS_SPIN_MBARRIER, TS_SPIN_ENDLESS } kind;
    uint64_t pc;          // The instruction that looks.
    uint64_t first, last; // The loop's own instructions; 0 when unknown.
} ts_spin;

// What a failed assert was compiled with.
typedef struct {
    const char *text; // NULL when unknown.
    ts_frame place;   // Its line is 0 if no assert is known.
} ts_assertion;

typedef struct {
    const char *name;
    const ts_tile *tile; // NULL when the faulting warp has since exited.
    ts_mask threads;     // That warp's.
    uint64_t pc;         // 0 when unknown.
    bool is_pc_inferred; // The GPU gave none, so it is the last access that the warp made.
    uint64_t entry;      // Of the kernel whose code has that address; 0 when unknown.
    // What the registers still tell. `access` is NULL when they do not.
    const char *access;
    ts_space space; // TS_GENERIC when unknown.
    uint64_t addresses[TS_LANES];
    uint64_t window;       // Where shared memory begins, if they are generic addresses of it.
    uint32_t shared_bytes; // What the tile has, if the address is of shared memory; else 0.
    bool is_in_peer;       // The address is in the shared memory of the cluster's tile `peer`.
    uint64_t peer;
    ts_mask faulting_threads; // Empty when unknown.
    bool is_certain;
    ts_assertion assertion;
} ts_fault;

typedef struct {
    ts_fault *items;
    size_t count;
} ts_faults;

// Whether a launch has tiles that have yet to begin.
typedef enum { TS_QUEUE_UNKNOWN, TS_QUEUE_EMPTY, TS_QUEUE_WAITS } ts_queue;

// What is known of the memory at an address.
typedef struct {
    ts_space space; // TS_GENERIC when that cannot be told.
    uint64_t room;  // Bytes from there to the end of the shared allocation, or else UINT64_MAX.
    bool is_exact;  // Else `room` includes what the GPU added in rounding the allocation up.
} ts_survey;

// Where control can go from one instruction. Unused addresses are 0.
typedef struct {
    uint64_t next, branch, call;
    bool returns, is_barrier, jumps_anywhere, calls_pointer;
} ts_flow;

// The threads of one tile that have just hit a breakpoint.
typedef struct {
    const ts_tile *tile;
    ts_mask threads;
} ts_hit;

typedef struct {
    ts_hit *items;
    size_t count;
} ts_hits;

typedef struct {
    struct ts_caught_thread *items; // tilescope/gates.h has them.
    size_t count;
} ts_caught_threads;

// Says which breakpoints concern only some tiles, so that the others need not stop at them. It may
// be asked in an entry that has no open target.
typedef struct {
    bool (*is_selective)(uint64_t address);
    bool (*wants)(const ts_launch *launch, uint64_t tile);
    bool (*is_trace)(uint64_t address);
    // Whether the GPU must stay as it is, for hits that are untested or not yet announced. The
    // target then interrupts the program in place of a resumption.
    bool (*holds_stop)(void);
} ts_break_filter;

typedef enum {
    TS_REACHED,
    TS_PARTIAL,
    TS_EXITED,
    TS_BREAKPOINT,
    TS_FAULT,
    TS_NO_PROGRESS,
    TS_INTERRUPTED,
} ts_outcome;

typedef enum { TS_OVER_LINE, TS_INTO_LINE, TS_TO_BARRIER } ts_step_kind;

// A request to move one tile, and how that went.
typedef struct {
    const ts_tile *tile;
    ts_addresses goals;
    // NULL, or each warp's own among the goals. Then only its active threads count as arriving.
    const ts_addresses *goals_by_warp;
    ts_addresses breakpoints;
    ts_addresses departures; // The breakpoints that a warp which begins on one does not hit.
    double timeout_seconds;  // Seconds that a loop which may be waiting is given.
    // The line by which the explanation is to name an address.
    ts_error (*place_of)(uint64_t pc, ts_frame *place);

    // For a target that `takes_own_steps`.
    bool is_step, has_begun;
    ts_step_kind step_kind;
    ts_mask arrived;

    ts_outcome outcome;
    bool is_race;            // That was the breakpoint.
    const char *explanation; // NULL when the outcome says it all.
    ts_mask stopped_threads; // The threads at a breakpoint, or the fault.

    // A peer is another tile of its cluster. These are their indices.
    struct {
        uint64_t *items;
        size_t count;
    } moved_peers;            // It grows with each call.
    bool has_stopped_in_peer; // Then the stopped threads are that peer's.
    uint64_t stopped_peer;
} ts_tile_run;

typedef struct {
    uint64_t address;
    const char *text;
} ts_instruction;

typedef struct {
    ts_instruction *items;
    size_t count;
} ts_instructions;

// Says what must not move. It may be asked in an entry that has no open target.
typedef struct {
    ts_mask (*threads)(const ts_launch *launch, uint64_t tile);
    // Whether a tile that has not begun may be among it.
    bool (*reaches_queue)(const ts_launch *launch);
} ts_frozen_set;

typedef struct {
    ts_error (*tiles)(ts_tiles *tiles);
    // Leaves NULL when the tile is not resident.
    ts_error (*find_tile)(ts_launch_id launch, uint64_t index, const ts_tile **tile);
    ts_error (*thread_in)(ts_slot slot, const ts_tile **tile, uint32_t *thread);
    ts_error (*call_stack)(const ts_tile *tile, uint32_t thread, ts_call_stack *stack);

    ts_error (*waits)(struct ts_arena *arena, const ts_tile *tile, ts_waits *waits);
    ts_error (*spin_at)(uint64_t pc, ts_spin *answer);
    // Of the function at an address.
    ts_error (*effects)(uint64_t pc, ts_effects *effects);
    // The extent of the function at an address, and the size of its instructions.
    // TS_ERROR_NOT_FOUND when there is none.
    ts_error (*function_at)(uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step);

    // For a target whose instructions vary in size, which gives that as 0.
    ts_error (*instructions)(uint64_t start, uint64_t end, ts_instructions *instructions);
    // How far past a thread's PC the debugger may show it.
    uint32_t pc_slack;

    // Some resident tiles may not be among `tiles`, as in a dump that is cut short.
    bool lacks_tiles;

    // It finds the ends of a step by itself, and knows which breakpoints its steps hit.
    bool takes_own_steps;

    // A target that cannot tell leaves these NULL.
    ts_error (*flow_at)(uint64_t pc, ts_flow *answer);
    ts_error (*kernel_number)(const ts_launch *launch, uint32_t *answer);
    const char *const *register_names; // Ends with NULL. Without it, they are a GPU's.
    // Whether a Ctrl-C waits in the program, which owns the terminal until a stop is announced.
    ts_error (*has_pending_interrupt)(bool *answer);
    // It gives each hit once: `are_new` is false if nothing has run since the last call.
    ts_error (*hits)(ts_hits *hits, bool *are_new);
    // The threads that stand at the gates of catches, by tile and thread. It gives each once.
    ts_error (*caught)(ts_caught_threads *threads);
    // Tells of the threads that have matched at this stop, which the next resumption lets pass.
    void (*note_match)(const ts_tile *tile, const ts_mask *threads);
    ts_error (*launch_number)(const ts_launch *launch, ts_launch_number *answer);
    ts_error (*faults)(ts_faults *faults);
    ts_error (*queue_of)(const ts_launch *launch, ts_queue *answer);
    // Of a thread in that loop. TS_ERROR_UNSUPPORTED when it is not known. A target has these three
    // together.
    ts_error (*awaited_mbarrier)(const ts_tile *tile, uint32_t thread, ts_spin spin,
                                 ts_mbarrier_wait *wait);
    ts_error (*read_mbarrier)(const ts_tile *tile, uint32_t address, ts_mbarrier *mbarrier);
    // Of the function at an address.
    ts_error (*mbarrier_sites)(uint64_t pc, ts_mbarrier_sites *sites);
    // Whether a warp there is among instructions that it runs with the other three of its group.
    bool (*needs_warpgroup)(uint64_t pc);
    // 0 when it is not known.
    ts_error (*register_count)(const ts_tile *tile, uint32_t *answer);
    // TS_ERROR_NOT_FOUND when the name is not a register's.
    ts_error (*locate_register)(const char *name, ts_location *location);

    // Bulk reads. A target that has none leaves them NULL, and the host evaluates.
    // `variable` describes `sample_thread`. TS_ERROR_UNSUPPORTED when only the host can read it.
    ts_error (*locate)(const ts_variable *variable, const ts_tile *tile, uint32_t sample_thread,
                       uint32_t depth, ts_location *location);
    ts_error (*read_variable)(const ts_location *location, const ts_tile *tile,
                              const ts_mask *threads, ts_column *column);
    // Reads `size` bytes at each thread's address into into + thread * size.
    ts_error (*gather)(const ts_tile *tile, const ts_mask *threads, ts_space space,
                       ts_column *addresses, uint64_t size, uint8_t *into);
    // TS_ERROR_UNSUPPORTED when only the host can read it, and else TS_ERROR_UNREADABLE with a
    // reason of a few words.
    ts_error (*read)(ts_slot slot, ts_space space, uint64_t address, void *into, uint32_t size);
    // `is_extern` says that an `extern __shared__` array begins at the address.
    ts_error (*survey)(const ts_tile *tile, uint32_t thread, ts_space space, uint64_t address,
                       bool is_extern, ts_survey *answer);

    // NULL when tiles can be moved, else why not.
    ts_error cannot_run;
    // Ends the stop: open the target again afterwards.
    ts_error (*run_tile)(ts_tile_run *tile_run);
    // Makes every resumption leave the set where it is. NULL ends that.
    ts_error (*freeze)(const ts_frozen_set *frozen_set);
} ts_target_ops;

// Fills in this stop's target.
ts_error ts_open_target(void);
// Why the program stopped, where the debugger could not tell the user.
typedef struct {
    const char *explanation; // NULL when there is nothing to add.
    bool is_stuck;           // At a fault or a deadlock, which triage can explain.
    bool has_moved_focus;
} ts_stop_news;

// The program has stopped and the debugger has said so.
ts_error ts_after_stop(ts_stop_news *news);
// Drops what it has read of the program's code: some was loaded or unloaded.
void ts_forget_code(void);
// Needs no open target, nor even a program: call it again whenever code is loaded. NULL ends it.
void ts_set_break_filter(const ts_break_filter *break_filter);

typedef struct {
    const char *kernel; // As the source names it, or NULL.
    uint64_t count;
} ts_launch_count;

typedef struct {
    ts_launch_count *items;
    size_t count;
} ts_launch_counts;

// How often a program that has just ended launched each kernel. It is empty when that is not known.
ts_error ts_count_launches(ts_launch_counts *counts);
// As the host's run_into_launch.
ts_error ts_run_into_launch(const char **failure, ts_stop_news *news);
// Whether the program runs on the emulator, or will.
ts_error ts_uses_emulator(bool *answer);
// A __device__ variable there, by its symbol. The size is 0 while it is not loaded.
ts_error ts_find_emulated_variable(const char *symbol, uint64_t *address, uint64_t *size);
// A catch has found its bytes, and the program goes on with no stop.
ts_error ts_notice_catches(void);
// The bytes from there to the end of an allocation of device memory: 0 if that has been freed, and
// UINT64_MAX when unknown, as on a GPU.
ts_error ts_find_allocated_room(uint64_t address, uint64_t *room);
// How far into its tile's shared memory a generic address lies. It needs an open target.
ts_error ts_find_shared_offset(uint64_t address, uint64_t *offset);

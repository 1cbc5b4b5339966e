// What the emulator's runtime, inside the program, shares with Tilescope, inside the debugger.
// docs/internals/emulator.md explains it. To the debugger, each pointer here is only an address.
#pragma once

#include "tilescope/coord.h"

#include <stddef.h>

// Raise it when the layout or meaning of anything here changes, because a program outlives the
// Tilescope that built it.
enum { TS_EMULATOR_VERSION = 6 };

#define TS_EMULATOR_SYMBOL "tilescope_emulator"

// A safepoint is where a thread can stand still: `nopl RECORD(%rip)`, a call and
// `nop`.
enum {
    TS_SAFEPOINT_NOP = 7,
    TS_CALL_SIZE = 5,
    TS_SAFEPOINT_SIZE = TS_SAFEPOINT_NOP + TS_CALL_SIZE
};

enum {
    TS_SAFEPOINT_LINE = 1,     // A line begins.
    TS_SAFEPOINT_ENTRY = 2,    // A kernel's first.
    TS_SAFEPOINT_BARRIER = 4,  // The next instruction calls a barrier.
    TS_SAFEPOINT_END = 8,      // A kernel's last line.
    TS_SAFEPOINT_LIBRARY = 16, // Its line is in one of CUDA's headers.
};

typedef struct {
    int32_t file; // The distance from here to the file's name.
    uint32_t line : 24, kinds : 8;
    int32_t function;   // The same to the symbol of the function that the line is in.
    int32_t inlined_at; // The same to a record of the call, if that function was inlined. Or 0.
    uint32_t origin;    // Of its address, as translated.h says. A call's record lacks it.
} ts_safepoint_record;

// In translated.h's ts_instruction, whose name the plugin has for another.
enum { TS_CELL_COUNTS_OFFSET = 48, TS_CELLS_OFFSET = 60 };

// The first byte is not looked at, because a breakpoint may have replaced it.
static inline bool ts_is_safepoint_code(const uint8_t *code) {
    return code[1] == 0x1f && code[2] == 0x05;
}

typedef struct {
    uint64_t start, end;
} ts_device_function;

// A variable of translated code, under its name in the PTX.
typedef struct {
    const char *name;
    uint64_t address, size;
    const void *shadow; // The host's variable that stands for it, or NULL.
} ts_emulated_symbol;

// The tables of one translated module.
typedef struct ts_module {
    const struct ts_module *next;
    const ts_device_function *functions, *functions_end;
    const void *translated;            // A ts_translated_module.
    const ts_emulated_symbol *symbols; // Of that one, up to one with no name.
    bool has_shadows;
} ts_module;

enum { TS_RAX, TS_RBX, TS_RCX, TS_RDX, TS_RSI, TS_RDI, TS_RBP, TS_RSP, TS_R12 = 12, TS_RIP = 16 };
enum { TS_GENERAL_REGISTERS = 18, TS_VECTOR_REGISTERS = 16 };

typedef struct {
    uint64_t general[TS_GENERAL_REGISTERS]; // As named above, with r8-r15, and last the flags.
    uint64_t vector[TS_VECTOR_REGISTERS][2];
} ts_context;

typedef enum {
    TS_RUNNABLE,
    TS_AT_BARRIER,
    TS_AT_WARP_SYNC,
    TS_AT_CLUSTER_BARRIER,
} ts_blockage;
typedef enum { TS_NO_POLL, TS_POLLS_MEMORY, TS_POLLS_CLOCK } ts_poll;
// Whether a thread has already hit, or was stepped onto, the breakpoints at
// the safepoint where it stands.
typedef enum { TS_UNSEEN, TS_STEPPED_ONTO, TS_HIT } ts_encounter;

// One CUDA thread, or the host.
typedef struct {
    ts_context context; // Stale while it has the CPU.
    struct ts_resident *tile;
    uint64_t stack_top, kernel_frame;
    ts_dim3 index;
    uint16_t thread;
    uint8_t blockage, encounter;
    uint8_t is_between_safepoints; // A debugger or a signal stopped it there.
    uint8_t poll, is_spinning, barrier;
    uint32_t expected; // Threads at a barrier (0: all), or the mask of a warp's primitive.
    uint32_t polls;    // Since it last changed memory.
    uint64_t poll_safepoint;

    // The runtime's own.
    uint32_t operation, lines_since_poll, idle_turns;
    uint64_t operand, seen_progress, anchor;
    uint32_t safepoints_to_access, cluster_phase;
    uint64_t stack_end; // Its lowest address.
    void *pending;      // Its entry among the members of a collective, or a barrier's result.
} ts_fiber;

// Whether the thread is in a loop that seems only to wait.
static inline bool ts_is_polling(const ts_fiber *fiber) {
    return fiber->is_spinning || fiber->polls >= 16;
}

enum { TS_MAX_SHARED_VARIABLES = 128, TS_WINDOW_TILES = 8192 };

// A variable has one address. Each tile keeps its copy at this offset while another has the CPU.
typedef struct {
    uint8_t *address;
    uint32_t size, offset;
} ts_shared_variable;

typedef struct {
    uint64_t number;  // From 1 on. 0 marks a free place.
    uint64_t ordinal; // Among its kernel's, from 0. UINT64_MAX for one that a kernel launched.
    ts_dim3 grid, block;
    uint64_t first_safepoint;
    uint64_t begun, ended; // Tiles.
    uint32_t shared_count;
    ts_shared_variable shared[TS_MAX_SHARED_VARIABLES];
    // Of the tiles from `window` on: which a breakpoint names, and which have frozen threads.
    uint64_t window;
    uint8_t wanted[TS_WINDOW_TILES / 8], frozen[TS_WINDOW_TILES / 8];
} ts_emulated_launch;

typedef struct {
    uint64_t kernel, count;
} ts_kernel_launches;

typedef struct {
    uint64_t first, last, step;
} ts_launch_range;

// After those that a program can name, each warpgroup has a barrier for wgmma.
enum { TS_BARRIERS = 16, TS_ALL_BARRIERS = TS_BARRIERS + 8, TS_MAX_LAUNCH_RANGES = 32 };

typedef struct ts_resident {
    ts_emulated_launch *launch; // NULL marks a free place.
    uint64_t index;
    ts_fiber *fibers;
    uint8_t *shared;
    uint32_t slot, size;
    ts_mask live, blocked;
    ts_mask gathered; // At a breakpoint that the debugger has not been shown yet.
    ts_mask frozen;   // These two are the debugger's to write.
    bool is_wanted;

    // The runtime's own.
    ts_mask stepping; // In lockstep: the lanes that have yet to run their group's line.
    uint32_t live_count, arrived[TS_ALL_BARRIERS], expected[TS_ALL_BARRIERS], barriers_in_use;
    uint32_t cursor, passes, warp_steps, shuffle;
    uint32_t activity, warps_in_sync;
    // Of a barrier with a count: the warps that wait there, and the threads that only arrived.
    uint32_t waiting_warps[TS_ALL_BARRIERS];
    uint16_t passed[TS_ALL_BARRIERS];
    uint64_t cluster;   // Its number in the launch.
    uint16_t peers[16]; // The slots of the cluster's tiles, by rank.
    uint32_t rank, cluster_phase, at_cluster_barrier;
    struct ts_ptx_tile *translated;
} ts_resident;

enum { TS_MAX_LAUNCHES = 16, TS_MAX_ARMED = 1024, TS_MAX_GOALS = 1024 };

typedef struct {
    uint64_t address;
    bool is_selective; // It concerns only wanted tiles.
    bool is_trace;
    bool needs_each_thread; // The debugger has a condition to test.
} ts_armed_safepoint;

typedef enum { TS_TO_GOALS, TS_BY_LINE, TS_BY_LINE_INTO_CALLS, TS_BY_BARRIER } ts_emulated_step;

// A request to move one tile and nothing else.
typedef struct {
    ts_resident *tile; // NULL when there is none.
    uint32_t step, goal_count;
    double timeout_seconds;
    bool has_begun; // It stays set to go on after a breakpoint that was passed over.
    bool is_under_way, has_lost_tile;
    ts_mask arrived;
    uint64_t goals[TS_MAX_GOALS];
} ts_emulated_tile_run;

typedef enum {
    TS_STOP_NONE,
    TS_STOP_FOR_DEBUG_STATE, // The debugger answers, and lets the program go on.
    TS_STOP_PAUSED,
    TS_STOP_ARRIVED,
    TS_STOP_STUCK,      // A tile run can get no further.
    TS_STOP_NO_BARRIER, // The tile came to the kernel's end instead.
    TS_STOP_HIT,        // A tile run met a breakpoint.
    TS_STOP_FAULT,
    TS_STOP_RACE,
    TS_STOP_DEADLOCK,
    TS_STOP_ONLY_FROZEN,
    TS_STOP_STEP_FROZEN,
    TS_STOP_STEP_EXITED,
    TS_STOP_LAUNCHED,
    TS_STOP_LAUNCH_FAILED,
    TS_STOP_CAUGHT,    // The debugger tests the events, and may let the program go on.
    TS_STOP_HOST_RACE, // The host has met a hazard, and keeps the CPU.
} ts_stop_reason;

#define TS_FAILED_ASSERTION "a failed assertion"

typedef struct {
    const char *text, *function, *file;
    uint32_t text_size, function_size, file_size, line; // The sizes leave out the NULs.
} ts_emulated_assertion;

typedef struct {
    ts_fiber *fiber;  // NULL when there is none.
    uint64_t address; // Of the access, or for TS_FAILED_ASSERTION, of a ts_emulated_assertion.
    char name[256], access[512];
} ts_emulated_fault;

enum { TS_ALLOCATION_CALLERS = 24 };

// Device memory, for a debugger to explain the host's fault in it.
typedef struct ts_emulated_allocation {
    struct ts_emulated_allocation *next, **link;
    uint64_t start, size;
    bool is_freed;
    uint64_t callers[TS_ALLOCATION_CALLERS]; // Return addresses from the innermost on, up to a 0.
} ts_emulated_allocation;

enum { TS_MAX_WATCHED = 256, TS_MAX_CAUGHT = 64, TS_CAUGHT_BYTES = 256 };

// What a catch of writes or reads watches. A shared address is an offset in the window.
typedef struct {
    uint64_t address, size;
    int32_t number;
    bool is_shared, is_for_writes, is_selective;
} ts_watched_bytes;

// A copy, a memset or a call of cuBLAS has changed the bytes of a write catch.
typedef struct {
    const char *call; // NULL when there is none, and once the debugger has taken it.
    int32_t number;
    uint32_t size;
    uint64_t offset; // In the watched bytes. The first that differs is among these.
    uint8_t before[16], after[16];
} ts_emulated_change;

typedef enum { TS_CAUGHT_READ, TS_CAUGHT_WRITE, TS_CAUGHT_FLOAT } ts_caught_kind;

typedef struct {
    ts_fiber *fiber;
    uint32_t kind;
    int32_t number;         // Of the catch of an access.
    uint64_t address, size; // Of the access. For floats, the address is a ts_float_site's.
    bool is_shared, is_in_peer, is_atomic;
    bool is_pending; // The thread stands before the access. Else the runtime has carried it out.
    // What a pending store will write, what any other access found, or a float gate's record.
    uint8_t bytes[TS_CAUGHT_BYTES];
} ts_caught_event;

typedef struct {
    uint32_t version;
    uint8_t attention; // The next safepoint must call the scheduler.
    ts_fiber *current; // Who has the CPU. NULL for the scheduler.
    ts_fiber *held; // A frozen thread that lost it as the program resumed, until that is noticed.

    // The runtime writes these.
    uint32_t slots;
    ts_resident *residents;
    const ts_module *modules;
    ts_dim3 *builtins[4]; // threadIdx, blockIdx, blockDim and gridDim.
    uint8_t *shared_window;
    uint64_t scheduler_pc, scheduler_stack; // Where a debugger can send the CPU.
    uint64_t scheduler_pc_for_held;         // Instead, with the PC of `held` in rbx.
    int32_t thread_id;                      // Of the OS thread that last ran the device.
    bool is_running; // That thread is inside the runtime, and waits for the device.
    uint32_t stop;
    ts_fiber *subject; // Of that stop.
    char launch_error[64];
    ts_resident *hit_tile;
    ts_mask hit_threads;
    ts_emulated_fault fault;
    ts_kernel_launches *kernels; // Those that the host has launched.
    uint32_t kernel_count;
    bool is_exiting;
    bool lacks_lines;    // It has chosen code that no debugger can stop in.
    bool expects_faults; // It mends some of the host's SIGSEGVs, so the debugger must pass them on.
    ts_emulated_allocation *allocations;

    // Both sides write these, as they do `attention`, `current` and `held`.
    ts_resident *shared_owner; // Whose shared memory is in place.
    bool has_debug_state, has_stopped, is_examined;
    uint32_t caught_count;
    ts_emulated_change change;
    uint64_t held_pc;  // Of a current thread that is frozen between safepoints, or else 0.
    uint8_t held_byte; // The code there, which a debugger may have replaced with a trap.

    // The debugger writes these.
    bool is_debugged, wants_pause, stops_at_launch, windows_matter;
    bool watches_all;   // Some breakpoint is not selective.
    bool counts_matter; // Some breakpoint names its launches.
    // Unless there are none, windows matter only in launches whose ordinals are in these.
    uint32_t launch_range_count;
    ts_launch_range launch_ranges[TS_MAX_LAUNCH_RANGES];
    uint8_t float_kinds[2]; // Those that are caught in every tile, and in the wanted ones.
    uint32_t watched_count, armed_count;
    ts_armed_safepoint armed[TS_MAX_ARMED];
    ts_watched_bytes watched[TS_MAX_WATCHED];
    ts_emulated_tile_run tile_run;
    ts_caught_event caught[TS_MAX_CAUGHT];

    ts_fiber host;
    ts_emulated_launch launches[TS_MAX_LAUNCHES];
} ts_emulator;

// A thread's place in its kernel: its return addresses from the outermost on, and then its PC.
typedef struct {
    uint32_t count;
    const uint64_t *innermost_first;
} ts_position;

// Negative if `a` is behind `b`. The lanes of a warp that are furthest behind run first, which
// brings them together again after a branch.
static inline int ts_position_order(ts_position a, ts_position b) {
    for (; a.count && b.count; a.count--, b.count--) {
        // A thread inside a call is behind one that has returned from it.
        uint64_t first = a.innermost_first[a.count - 1] - (a.count > 1);
        uint64_t second = b.innermost_first[b.count - 1] - (b.count > 1);
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

// What code that was translated from PTX shares with the emulator's runtime. `tilescope translate`
// makes a shared library of each module, and docs/internals/emulator.md explains its code.
//
// Every PTX register is a slot in its function's frame, which rbp points to. So no value is in a
// register of the CPU across a call or a safepoint, except in these four, which never change:
//
//   r12  the tile's window of shared memory      r14  the ts_ptx_thread
//   r13  the module's table of ts_span           r15  the ts_ptx_tile
//
// A kernel is a function of no arguments. It is entered with those four set.
#pragma once

#include "tilescope/coord.h"

#include <stddef.h>

// Raise it when the layout or meaning of anything here changes.
enum { TS_TRANSLATION_VERSION = 5 };

#define TS_TRANSLATION_SYMBOL "tilescope_module"

// A shared address is an offset in the window. As on a GPU, variables begin after a reserved part.
// From bit 24 on, an address that mapa made has the rank of its tile in the cluster, plus 1. Its
// generic form is still the window plus that address, so nothing else may be mapped there.
enum { TS_FIRST_SHARED = 1024, TS_SHARED_WINDOW = 512 << 10, TS_RANK_SHIFT = 24 };
enum { TS_MOST_CLUSTER_TILES = 16 };

// What one instruction's accesses were last allowed to touch: `count` addresses from `first` on.
// All zero allows none.
typedef struct {
    uint64_t first, count;
} ts_span;

// An access is described by its size in bytes, which is also its alignment, plus these.
enum {
    TS_ACCESS_SIZE = 0xff,
    TS_ACCESS_WRITES = 1 << 8,
    TS_ACCESS_VOLATILE = 1 << 9, // Also `.relaxed`, `.acquire`, `.release` and `.mmio`.
    TS_ACCESS_ATOMIC = 1 << 10,  // Those last four, and `atom` and `red`.
    TS_ACCESS_ACQUIRES = 1 << 11,
    TS_ACCESS_RELEASES = 1 << 12,
    TS_ACCESS_TILE_SCOPE = 1 << 13,
    TS_ACCESS_QUIET = 1 << 14,  // A read of shared memory that no write can meet between barriers.
    TS_ACCESS_PADDED = 1 << 15, // A read of which some bytes are not used.
    TS_ACCESS_UNUSED = 1 << 16, // None are.
    TS_ACCESS_DATA = 1 << 20,   // A volatile read whose value is only stored again.
    // A read whose value is only stored to shared memory, or that store. The pair has a number,
    // which no other pair has between the two.
    TS_ACCESS_MOVES = 1 << 21,
};
enum { TS_MOVE_SHIFT = 22, TS_MOVE_NUMBERS = 64 };

typedef struct ts_ptx_thread {
    ts_dim3 index;
    uint32_t lane;
    uint64_t stack_low, stack_size;
    struct ts_ptx_tile *tile;
    uint32_t linear;  // Its number in the tile.
    bool carry;       // Of add.cc and its kin.
    bool is_followed; // It holds something that a shuffle has read from an absent lane.
    void *owner;      // The executor's.
} ts_ptx_thread;

// An instruction that the runtime carries out. Its operands are in *cells*, which are slots of the
// frame. A vector or a pair `a|b` has a cell for each part. An address has one with its sum, as
// PTX reckons it, and then one for each name or number that follows a comma in its brackets. The
// translated code puts numbers, symbols, special registers and `!p` into cells first.
//
// A cell has 8 bytes, or 16 for .b128. Only as many are valid as its register has. A predicate is
// one byte, 0 or 1. Write all 8 bytes, extended as the type says, since the register may be wider.
typedef struct ts_instruction {
    // At first it calls `decode`. It may be replaced, after `details` has been filled in.
    void (*run)(struct ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread);
    uint64_t details[4]; // For `run`.
    // With its modifiers, such as "add.sat.s32". A function with no body is "call.vprintf", and has
    // its results and then its parameters as operands, each one cell of the parameter's size. A
    // special register that the code does not read by itself is "special.clock64".
    const char *opcode;
    const uint8_t *cell_counts; // For each operand.
    uint16_t operand_count, cell_count;
    int32_t cells[]; // Offsets from the frame, of all operands in their order.
} ts_instruction;

typedef void ts_instruction_function(ts_instruction *, uint8_t *frame, ts_ptx_thread *);

struct ts_float_site;

// For --races, the code of a thread that is followed says how it moves values. Its terms work on
// one value *in hand*, which is undefined if any place that it was read from is.
typedef enum {
    TS_FOLLOW_END,
    TS_FOLLOW_BEGIN, // A new value, which is defined.
    TS_FOLLOW_READ,
    TS_FOLLOW_READ_IF, // The hook's first number is not 0.
    TS_FOLLOW_READ_UNLESS,
    TS_FOLLOW_FACTOR,  // It names a place for the next term.
    TS_FOLLOW_PRODUCT, // Reads both, unless a defined one is 0. The hook's numbers are theirs.
    TS_FOLLOW_WRITE,
    TS_FOLLOW_ADD,    // The place depends on the value too.
    TS_FOLLOW_FORGET, // The place is defined, or dead.
    TS_FOLLOW_COPY,   // Byte by byte, from the place of the term before.
    TS_FOLLOW_USE,    // `at` is a ts_follow_use.
    TS_FOLLOW_USE_UNLESS_LOCAL,
    TS_FOLLOW_OFFER, // To the other lanes, in the next instruction.
    TS_FOLLOW_RECEIVE,
    TS_FOLLOW_RETURN,
} ts_follow_action;

// `at` is a register's number, or counts from the frame, or from the hook's first number.
typedef enum { TS_FOLLOW_REGISTER = 1, TS_FOLLOW_FRAME, TS_FOLLOW_ADDRESS } ts_follow_space;

typedef enum {
    TS_USED_IN_STORE,
    TS_USED_IN_ATOMIC,
    TS_USED_AS_ADDRESS,
    TS_USED_IN_BRANCH,
    TS_USED_IN_PRINTF,
    TS_USED_OTHERWISE,
} ts_follow_use;

typedef struct {
    uint8_t action, space;
    uint16_t size;
    int32_t at;
} ts_follow_term;

// The executor's functions. A safepoint follows each call of the last five, as emulator.h says.
typedef struct {
    void (*before_safepoint)(void); // Called just before the safepoint at the start of a line.
    void (*safepoint)(void);
    // An access lies outside its span and any local variable, is misaligned, or is volatile. `span`
    // may be NULL. It returns the address to use, which after a fault is a harmless one.
    void *(*admit)(void *address, uint32_t how, ts_span *span, ts_ptx_thread *thread);
    ts_instruction_function *decode;        // It chooses `run`, and calls it.
    void (*barrier)(ts_ptx_thread *thread); // bar.sync 0
    void (*end_budget)(ts_ptx_thread *thread);
    // `exit` in a function that is no kernel, or a stack that has no room for a frame. These must
    // not let the thread go on.
    void (*exit)(ts_ptx_thread *thread, bool has_overflowed);
} ts_ptx_hooks;

typedef struct ts_ptx_tile {
    ts_ptx_hooks hooks;
    int32_t budget;          // Each backward branch takes 1, and calls `end_budget` below 0.
    uint32_t dynamic_offset; // As the kernel's.
    ts_dim3 index, size, grid;
    const uint8_t *parameters;
    bool admits_constants; // Even a read of a constant at a fixed address is to call `admit`.
    // The code does not read these by itself.
    uint8_t *shared;
    ts_dim3 cluster; // Its size in tiles, which is 1, 1, 1 without one.
    uint32_t dynamic_size;
    uint64_t launch; // Its number among all.
    void *owner;     // The executor's.
    // Only code with lines uses these, for a debugger's catches. Unless the hook is NULL, it
    // follows each floating-point operation, and a safepoint follows it.
    void (*test_floats)(const struct ts_float_site *site, const uint8_t *frame,
                        ts_ptx_thread *thread);
    // NULL unless the module follows shuffles.
    void (*follow)(const ts_follow_term *terms, uint8_t *frame, ts_ptx_thread *thread,
                   uint64_t first, uint64_t second);
    uint8_t stored[32]; // What a store that calls `admit` is about to write.
} ts_ptx_tile;

// A function's basic blocks. The first is its entry, and the number after the last stands for its
// end. `firsts` has an index for each block, and one more, into the successors that follow it.
typedef struct {
    uint32_t block_count, firsts[];
} ts_flow_graph;

// An optimiser merges the store before an early return with the last one of the kernel. Such a
// store takes a value that depends on the path, which may also be one that a loop has computed.
typedef enum { TS_NOT_MERGED, TS_MAY_BE_MERGED_AFTER_LOOP, TS_MAY_BE_MERGED } ts_merging;

// It lies just before the record of each safepoint.
typedef struct {
    int32_t graph; // The distance from here.
    uint32_t block : 30, merging : 2;
} ts_flow_place;

typedef enum { TS_IN_GLOBAL, TS_IN_CONSTANT, TS_IN_MANAGED, TS_IN_SHARED } ts_variable_space;

typedef struct {
    const char *name; // As in the PTX.
    uint64_t address; // Of a shared variable, its offset in the window.
    uint64_t size;
    uint64_t space;                    // A ts_variable_space.
    uint64_t element_size, extents[4]; // As in struct tsrt_variable. All 0 without -G.
} ts_translated_variable;

// A variable in a frame, to which there can be a pointer.
typedef struct {
    int64_t base, mask; // It begins at ((frame + base) & mask) + offset.
    uint64_t offset, size;
    uint64_t margin;  // No other lies this near.
    const char *name; // NULL without -G.
    uint64_t element_size, extents[4];
} ts_local_variable;

// Each frame has a pointer to its layout, this far below it.
enum { TS_LAYOUT_SLOT = 24, TS_LOCAL_GRANULE = 16 };

typedef struct {
    const ts_local_variable *variables;
    const char *function;
    uint32_t count;
    uint32_t fixed_size; // What lies below that is from alloca. 0 if the function has none.
    // For each granule from the frame plus `top` downwards, the number of the nearest variable.
    int64_t top;
    uint64_t granules;
    uint16_t nearest[];
} ts_frame_layout;

// What an access's address was derived from, or 0: a kind, and above that a number.
enum {
    TS_FROM_LOCAL = 1, // The frame's variable of that number.
    TS_FROM_ARGUMENT,  // The pointer at that offset from the frame.
    TS_FROM_LAUNCH,    // The one at that offset in the launch's parameters.
    TS_ORIGIN_KIND = 3,
    TS_ORIGIN_SHIFT = 2,
};

typedef struct {
    uint32_t offset, size;
} ts_translated_parameter;

typedef struct {
    const char *name;
    void (*entry)(void);
    const ts_translated_parameter *parameters;
    // The static ones that it can reach. They lie apart, so that an overrun meets none.
    const ts_translated_variable *const *shared;
    uint32_t parameter_count, parameter_bytes, shared_count;
    uint32_t shared_bytes;   // Their sizes together, as a GPU counts them.
    uint32_t dynamic_offset; // Where `extern __shared__` memory begins.
    uint32_t stack_bytes;    // Of its deepest calls. 0 with recursion or calls through pointers.
    uint32_t local_bytes;
    uint32_t most_threads;                   // From __launch_bounds__, or 0.
    ts_dim3 required_tile, required_cluster; // All 0 if not given.
    // It uses clusters, mbarriers or the clock, or launches kernels.
    uint32_t needs_scheduler;
    // It may wait for a tile that has not begun, for another launch or for the host.
    uint32_t may_wait;
} ts_translated_kernel;

typedef struct {
    uint32_t version, architecture;
    uint32_t has_lines; // It has a safepoint at the start of each line.
    uint32_t kernel_count, variable_count, function_count, span_count, is_optimised;
    uint64_t follows_shuffles;
    const ts_translated_kernel *kernels;
    const ts_translated_variable *variables; // Of the shared ones, only the dynamic, with no size.
    const uint64_t (*functions)[2];          // Where each begins and ends.
} ts_translated_module;

// The memory that steers a gated module. All of it is zero when the module loads, and then no gate
// does anything. The debugger writes it while the GPU is stopped.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TS_GATE_SWITCHES "__tilescope_switches" // A ts_gate_switches, in constant memory.
#define TS_GATE_CONTROL "__tilescope_control"   // A ts_gate_control, in global memory.

enum {
    TS_GATE_SLOTS = 31, // Breakpoints, traces and catches that gates serve at one time.
    TS_GATE_TERMS = 8,
    TS_GATE_STREAMS = 64,
    TS_GATE_MARKED_TILES = 8192,
    TS_GATE_ALLOCATIONS = 4096,
    TS_GATE_SITE_GROUPS = 128,
    TS_GATE_RING_BYTES = 32 << 20,
};

enum {
    TS_ARMED_LINES = 1, // Entry gates too.
    TS_ARMED_WRITES = 2,
    TS_ARMED_READS = 4,
    TS_ARMED_NANS = 8,
    TS_ARMED_INFINITIES = 16,
    TS_ARMED_LOOPS = 32,
    // ts_complete_switches sets the rest: for an access whose span is not empty, and for any bit.
    TS_ARMED_GLOBAL_WRITES = 64,
    TS_ARMED_SHARED_WRITES = 128,
    TS_ARMED_GLOBAL_READS = 256,
    TS_ARMED_SHARED_READS = 512,
    TS_ARMED_ANY = 1024,
};

// From `low` to just before `low + size`.
typedef struct {
    uint64_t low, size;
} ts_gate_span;

// What a gate tests in line, so that it seldom has to call a function. Each span covers all rules.
typedef struct {
    uint32_t armed, unused[3];
    ts_gate_span tiles; // Linear indices, for line and entry gates. It covers `marked` too.
    ts_gate_span global, shared;

    // ts_complete_switches fills in the rest. Were each warp to read these from global memory at
    // each line, they would all queue at one slice of the L2 cache.
    ts_gate_span marked;
    uint32_t compiled;
    uint32_t sites[TS_GATE_SITE_GROUPS]; // The union of the sites with each remainder.
} ts_gate_switches;

typedef struct {
    uint64_t is_box; // Else only the first axis counts, and is linear.
    struct {
        uint64_t first, last, step;
    } axis[3];
} ts_gate_term;

// A union. With no terms it holds everything.
typedef struct {
    uint64_t count;
    ts_gate_term terms[TS_GATE_TERMS];
} ts_gate_set;

// Which threads one slot wants.
typedef struct {
    // It wants none until some `heads` entry has reached `from_sequence`, and none of the grid
    // `skipped_grid` until one has passed `skipped_until`.
    uint32_t from_sequence, skipped_until;
    uint64_t skipped_grid;
    uint32_t is_shared; // `bytes` are offsets in the tile's own shared memory, else global.
    uint32_t unused;
    ts_gate_span bytes; // For an access gate.
    ts_gate_set tiles, threads;
} ts_gate_rule;

// Warps of one tile, by their position in it.
typedef struct {
    uint64_t grid, tile;
    uint32_t parked;  // At a site with TS_SITE_PARKS these sleep, until the bit is cleared.
    uint32_t excused; // The next line gate with a slot clears the bit, and does not stop.
} ts_gate_marked_tile;

typedef struct {
    // They count bytes without end. A record lies in the ring at its remainder.
    uint64_t reserved, released;
    uint32_t marker; // The latest that a graph has passed. See agent/markers.h.
} ts_gate_counters;

enum { TS_SITE_PARKS = 1U << TS_GATE_SLOTS };

typedef struct {
    // The agent writes these. A stream's head is the sequence number of the latest launch of this
    // module that the stream has reached. The allocations are in order of address.
    uint32_t heads[TS_GATE_STREAMS];
    uint64_t allocation_count;
    ts_gate_span allocations[TS_GATE_ALLOCATIONS];

    // The debugger writes the rest.
    uint64_t ring, counters; // Device addresses of the host's memory.
    uint32_t instance;       // Goes into each record.
    uint32_t stream_count;   // How many heads to look at.
    uint32_t compiled;       // The slots whose compiled code is to be used.
    uint32_t nan_slots, infinity_slots;
    uint32_t marked_count;
    // An armed loop gate, or a parked warp, sets `timer_start` if it is 0, and traps once
    // `timer_nanoseconds` have passed since.
    uint64_t timer_start, timer_nanoseconds;
    ts_gate_rule rules[TS_GATE_SLOTS];
    ts_gate_marked_tile marked[TS_GATE_MARKED_TILES]; // In order of tile, and then of grid.
    uint32_t sites[]; // The slots that apply at each site, and TS_SITE_PARKS.
} ts_gate_control;

// Call it last, whenever the switches or the control have changed, and then write both.
void ts_complete_switches(ts_gate_switches *switches, const ts_gate_control *control,
                          size_t site_count);

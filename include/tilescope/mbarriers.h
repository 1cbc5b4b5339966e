// What a target tells of mbarriers: their state, and the code that uses them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t address;   // In the tile's shared memory.
    const char *symbol; // Of the variable that holds it, or NULL.
    const char *member; // ".full[2]", where debug information tells; else NULL.
    uint32_t offset;    // In that variable.
    bool has_state;     // Whether the rest is known.
    uint32_t phase;     // Its parity.
    uint32_t expected, arrived;
    int32_t pending_bytes; // Negative if more have come than were announced.
} ts_mbarrier;

// What a thread waits for: the end of the phase of that parity, which is -1 when unknown.
typedef struct {
    uint32_t address;
    int parity;
} ts_mbarrier_wait;

enum { TS_WAITS = 1, TS_ARRIVES = 2, TS_ANNOUNCES_BYTES = 4, TS_DELIVERS_BYTES = 8 };

// An instruction that uses an mbarrier, and what the code alone tells of which one.
typedef struct {
    uint64_t pc;
    uint32_t actions;
    enum { TS_ANY_MBARRIER, TS_ONE_MBARRIER, TS_MBARRIER_ARRAY } reach;
    uint32_t address; // Of that one, or of the array's first.
    bool is_remote;   // It may act on the mbarrier of another tile of the cluster.
} ts_mbarrier_site;

typedef struct {
    ts_mbarrier_site *items; // By address in the code.
    size_t count;
    bool is_whole_kernel; // No other function can have more.
} ts_mbarrier_sites;

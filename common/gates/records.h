// What gates write to the ring, which lies in the host's memory.
#pragma once

#include "gates/control.h"
#include "tilescope/coord.h"

#include <stdbool.h>

enum { TS_MOST_RECORD_VALUES = 32 };

typedef struct {
    uint32_t instance, site;
    uint32_t slots;    // Those that matched. A trace's record has one.
    uint32_t sequence; // The highest of the module's heads.
    uint64_t grid, tile;
    uint32_t thread;
    ts_dim3 grid_extent, tile_extent;
    uint32_t value_count, missing;
    uint64_t values[TS_MOST_RECORD_VALUES];
} ts_gate_record;

// Visits each finished record once, in the order in which they were reserved, and advances
// `counters->released`. A record that a stopped thread has half written is left for a later call.
// Once the GPU's own counter can no longer be read, `counters->reserved` is UINT64_MAX.
void ts_take_records(void *ring, ts_gate_counters *counters,
                     void (*visit)(const ts_gate_record *record, void *context), void *context);

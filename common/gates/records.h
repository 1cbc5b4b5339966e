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
    uint32_t marker; // As ts_gate_counters had it.
    uint32_t thread;
    uint32_t rank; // Of the tile in its cluster.
    ts_dim3 grid_extent, tile_extent;
    uint32_t value_count, missing;
    uint64_t values[TS_MOST_RECORD_VALUES];
} ts_gate_record;

// A warp writes its records together. After this header, each thread in `lanes` has a word with its
// slots and its missing values, and then its values. The whole is padded to TS_RECORD_ALIGNMENT.
typedef struct {
    uint64_t tag; // TS_RECORD_FINISHED ^ the count of bytes before it. It is written last.
    uint64_t grid, tile;
    uint32_t instance, site;
    uint32_t sequence, lanes;
    uint32_t grid_x, grid_y, grid_z;
    uint16_t tile_x, tile_y;
    uint8_t tile_z, warp, value_count, rank;
    uint32_t marker;
} ts_record_header;

enum { TS_RECORD_ALIGNMENT = 32 };
#define TS_RECORD_FINISHED 0x7a5c3e91d4b6f201ULL

// Visits each finished record once, in the order in which they were reserved, and advances
// `counters->released`. A record that a stopped thread has half written is left for a later call.
void ts_take_records(void *ring, ts_gate_counters *counters,
                     void (*visit)(const ts_gate_record *record, void *context), void *context);

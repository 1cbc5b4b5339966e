// A thread may be stopped between reserving its place and finishing its record, and nothing then
// says how long that record is. So the reader looks for the next tag, which depends on the position
// and is thus neither left from an earlier lap nor likely to be a value.
#include "gates/records.h"

#include <string.h>

// In place of the tag of records that were visited while an earlier one was unfinished.
#define TAKEN (~TS_RECORD_FINISHED)

_Static_assert(sizeof(ts_record_header) == 2UL * TS_RECORD_ALIGNMENT, "Gates write two halves.");

static uint64_t *word_at(void *ring, uint64_t position) {
    return (uint64_t *)ring + position % TS_GATE_RING_BYTES / sizeof(uint64_t);
}

static void visit_warp(void *ring, uint64_t position, const ts_record_header *header,
                       void (*visit)(const ts_gate_record *record, void *context), void *context) {
    ts_gate_record record = {.instance = header->instance,
                             .site = header->site,
                             .sequence = header->sequence,
                             .marker = header->marker,
                             .grid = header->grid,
                             .tile = header->tile,
                             .rank = header->rank,
                             .grid_extent = {header->grid_x, header->grid_y, header->grid_z},
                             .tile_extent = {header->tile_x, header->tile_y, header->tile_z},
                             .value_count = header->value_count};
    position += sizeof *header;
    TS_EACH_BIT (lane, header->lanes) {
        uint64_t word = *word_at(ring, position);
        record.slots = (uint32_t)word;
        record.missing = word >> 32;
        record.thread = header->warp * TS_LANES + lane;
        for (uint32_t i = 0; i < record.value_count; i++)
            record.values[i] = *word_at(ring, position += sizeof word);
        position += sizeof word;
        visit(&record, context);
    }
}

void ts_take_records(void *ring, ts_gate_counters *counters,
                     void (*visit)(const ts_gate_record *record, void *context), void *context) {
    uint64_t position = counters->released, released = position, end = counters->reserved;
    if (end - position > TS_GATE_RING_BYTES)
        end = position + TS_GATE_RING_BYTES;
    while (position < end) {
        uint64_t *tag = word_at(ring, position);
        uint64_t state = __atomic_load_n(tag, __ATOMIC_ACQUIRE) ^ position;
        ts_record_header header;
        memcpy(&header, tag, TS_RECORD_ALIGNMENT);
        memcpy((char *)&header + TS_RECORD_ALIGNMENT, word_at(ring, position + TS_RECORD_ALIGNMENT),
               TS_RECORD_ALIGNMENT);
        // The program can write to the ring too, through a stray pointer.
        if ((state != TS_RECORD_FINISHED && state != TAKEN) ||
            header.value_count > TS_MOST_RECORD_VALUES) {
            position += TS_RECORD_ALIGNMENT;
            continue;
        }
        *tag = TAKEN ^ position;
        if (state == TS_RECORD_FINISHED)
            visit_warp(ring, position, &header, visit, context);

        uint64_t size = sizeof header + sizeof(uint64_t) * (header.value_count + 1) *
                                            __builtin_popcount(header.lanes);
        size += -size % TS_RECORD_ALIGNMENT;
        if (position == released) {
            *tag = 0;
            released += size;
            __atomic_store_n(&counters->released, released, __ATOMIC_RELEASE);
        }
        position += size;
    }
}

// What the instructions of a function read and write, in terms that suit any machine.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A cell is a place that only its own thread changes: a register, or a byte of its frame.
typedef struct {
    uint16_t first, count;
} ts_cell_range;

enum { TS_MOST_READS = 12, TS_MOST_WRITES = 8 };

// What it writes, and where it goes next, follow from what it reads.
typedef struct {
    uint64_t pc;
    uint64_t branch; // 0 if it has none.
    bool stops;      // It never goes on to the next instruction.
    bool leaves;     // It may return, exit, or jump to a place that is not known.
    bool calls;
    bool copies;  // Its one write takes the value of its one read.
    bool fetches; // It also depends on what is no cell, such as memory, a clock or another thread.
    uint8_t read_count, write_count;
    ts_cell_range reads[TS_MOST_READS], writes[TS_MOST_WRITES];
} ts_effect;

typedef struct {
    ts_effect *items; // By address.
    size_t count;
    uint16_t cells;
} ts_effects;

static inline void ts_add_read(ts_effect *effect, uint32_t first, uint32_t count) {
    effect->reads[effect->read_count++] = (ts_cell_range){first, count};
}

static inline void ts_add_write(ts_effect *effect, uint32_t first, uint32_t count) {
    effect->writes[effect->write_count++] = (ts_cell_range){first, count};
}

// One term of the SET syntax. The emulator's runtime links it too.
#pragma once

#include "tilescope/coord.h"

#define TS_OPEN_END UINT64_MAX

typedef struct {
    uint64_t first, last, step;
} ts_range;

// A linear range, or a box of coordinates.
typedef struct {
    bool is_box;
    ts_range axis[3];
    const char *text;
} ts_set_term;

static inline bool ts_range_has(ts_range range, uint64_t value) {
    return value >= range.first && value <= range.last && (value - range.first) % range.step == 0;
}

bool ts_parse_set_term(const char *cursor, ts_set_term *term);
bool ts_set_term_has(const ts_set_term *term, uint64_t index, ts_dim3 extent);

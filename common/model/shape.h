// The extents of an array, and slices of it.
#pragma once

#include "model/set.h"

enum { TS_MAX_RANK = 6 };

// Row-major. An extent of 0 is open: as long as the memory allows.
typedef struct {
    uint32_t rank;
    uint64_t extent[TS_MAX_RANK + 1]; // One more, for an axis of tiles or threads.
} ts_shape;

// One range for each axis of a shape.
typedef struct {
    ts_range axis[TS_MAX_RANK];
} ts_slice;

// "96", "8x12" or "*x12".
ts_error ts_shape_parse(const char *text, ts_shape *shape);
const char *ts_shape_text(const ts_shape *shape);
// Of the axes that are not open. It stops at UINT64_MAX.
uint64_t ts_shape_volume(const ts_shape *shape);

// "0-7,*". Axes that the text leaves out, and all of them for NULL, are whole.
ts_error ts_slice_parse(const char *text, const ts_shape *whole, ts_slice *slice, ts_shape *part);
// The position, along each axis of the whole, of the part's element with this linear index.
void ts_slice_position(const ts_slice *slice, const ts_shape *part, uint64_t index,
                       uint64_t *position);

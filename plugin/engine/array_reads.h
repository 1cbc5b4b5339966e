// Reads the elements of an array, in as few calls as it can.
#pragma once

#include "engine/array_source.h"

typedef struct {
    const ts_source *source;
    ts_element element;
    const ts_shape *whole, *part;
    const ts_slice *slice;
    uint8_t *bytes;       // For each element of the part, in row-major order.
    const char **missing; // The same: NULL, or why it is unavailable.
} ts_part_request;

ts_error ts_read_part(const ts_part_request *request);

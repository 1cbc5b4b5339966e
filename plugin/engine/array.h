// Memory as a matrix.
#pragma once

#include "engine/array_source.h"
#include "engine/selection.h"
#include "model/numbers.h"
#include "model/shape.h"
#include "model/summary.h"

enum {
    TS_MAX_ARRAY_ELEMENTS = 1 << 24,
    TS_MAX_ARRAY_BYTES = 1 << 28,
    TS_MAX_ARRAY_LAYERS = 8192,
};

// What the user did not give is NULL.
typedef struct {
    ts_selector selector;
    const char *expression, *shape, *type, *slice, *space;
    const ts_source *from_host; // What the expression names at a stop of the host.
} ts_array_request;

typedef struct {
    const char *expression;
    // One for each tile or thread that sees memory of its own.
    TS_LIST(ts_source) layers;
    const ts_source *sample;    // The first of them that is not missing.
    bool is_by_tile;            // The thread that a layer was found in does not matter.
    uint64_t undecided;         // Threads left out because the condition is unknown in them.
    const ts_expression *where; // NULL without a condition.
    ts_element element;
    ts_shape whole, part; // Of one layer, before and after slicing.
    ts_slice slice;
    bool may_be_padded; // An extent comes from a shared allocation that was rounded up.
    bool may_change;    // It was read from the host while a kernel is in flight.
    ts_shape shape;     // `part`, after an axis of layers if there are several.

    uint64_t count;
    uint8_t *bytes;
    const char **missing; // For each element, NULL or why it is unavailable.
    ts_summary summary;
    uint64_t first_nan, first_inf, first_unavailable; // Indices, where the summary counts any.
} ts_array;

ts_error ts_check_array_expression(const char *text);
ts_error ts_read_array(const ts_array_request *request, ts_array *array);

// By linear index into `shape`.
static inline ts_value ts_array_value(const ts_array *array, uint64_t index) {
    const ts_type *type = array->element.type;
    return array->missing[index] ? ts_unavailable(array->missing[index])
                                 : ts_value_at(type, array->bytes + index * type->size);
}

static inline uint64_t ts_array_columns(const ts_array *array) {
    return array->shape.extent[array->shape.rank - 1];
}

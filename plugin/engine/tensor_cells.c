#include "engine/tensor_cells.h"

#include "engine/array_reads.h"
#include "engine/tensors.h"
#include "expr/places.h"
#include "model/qualifiers.h"
#include "model/value.h"
#include "tilescope/session.h"

#include <string.h>

enum { MOST_IN_CELL = 256 };

TS_DEFINE_PART(ts_map, matrix_types, ts_this_entry())

// Equal matrices share a type, as the cells of other columns do.
static const ts_type *matrix_type(const ts_type *element, const ts_shape *shape) {
    const char *key = ts_format("%s %lu %s", element->name, element->size, ts_shape_text(shape));
    const ts_type **type =
        (const ts_type **)ts_map_at(ts_scratch, matrix_types(), key, strlen(key));
    for (uint32_t axis = shape->rank; !*type && axis--;) {
        element = ts_array_type(element, shape->extent[axis]);
        *type = axis ? NULL : element;
    }
    return *type;
}

static ts_error read_matrix(ts_arena *arena, const ts_source *source, ts_value *value) {
    const ts_shape *shape = &source->tensor->shape;
    uint64_t count = ts_shape_volume(shape);
    if (count > MOST_IN_CELL || count * source->type->size > TS_MAX_VALUE_SIZE) {
        *value = ts_unavailable(ts_format("%s tensor: use tile array", ts_shape_text(shape)));
        return NULL;
    }
    ts_slice slice;
    ts_shape part;
    const char *missing[MOST_IN_CELL] = {0};
    uint8_t *bytes = ts_alloc(arena, count, source->type->size);
    TS_TRY(ts_slice_parse(NULL, shape, &slice, &part));
    TS_TRY(ts_read_part(
        &(ts_part_request){source, source->element, shape, &part, &slice, bytes, missing}));
    *value = ts_value_at(matrix_type(source->type, shape), bytes);
    for (uint64_t index = 0; index < count; index++)
        if (missing[index])
            *value = ts_unavailable(missing[index]);
    return NULL;
}

ts_error ts_expand_tensor(ts_arena *arena, ts_thread owner, ts_value *value) {
    if (!ts_is_tensor(value->type))
        return NULL;
    ts_source source = ts_held_source(owner, *value);
    ts_error error = ts_enter_tensor(&source);
    if (error) // Its members are still worth showing.
        return ts_except(error, TS_ERROR_UNSUPPORTED);
    if (source.missing) {
        *value = ts_unavailable(source.missing);
        return NULL;
    }
    if (source.space == TS_UNQUALIFIED && ts_target->survey)
        source.space = TS_GENERIC;
    return read_matrix(arena, &source, value);
}

#include "model/qualifiers.h"
#include "render/array.h"
#include "render/csv.h"

static void add_shape(ts_json *json, const char *key, const ts_shape *shape) {
    ts_json_open(json, key, '[');
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        ts_json_count(json, NULL, shape->extent[axis]);
    ts_json_close(json, ']');
}

static void add_source(ts_json *json, const ts_source *source) {
    const ts_tile *tile = source->owner.tile;
    ts_json_open(json, NULL, '{');
    if (tile) {
        ts_json_dim3(json, "tile", ts_coordinates(tile->index, tile->launch->grid));
        ts_json_dim3(json, "thread", ts_coordinates(source->owner.thread, tile->launch->block));
    } else {
        ts_json_string(json, "tile", NULL);
        ts_json_string(json, "thread", NULL);
    }
    if (source->tensor)
        ts_json_string(json, "layout", source->tensor->text.data);
    ts_json_string(json, "space", source->missing ? NULL : ts_source_space(source));
    if (source->missing || source->held)
        ts_json_string(json, "address", NULL);
    else
        ts_json_address(json, "address", source->address);
    ts_json_close(json, '}');
}

static ts_error add_values(ts_json *json, const ts_array *array, uint32_t axis, uint64_t *next) {
    if (axis == array->shape.rank) {
        ts_value value = ts_array_value(array, *next);
        ts_json_value(json, NULL, &value);
        return ts_pace(++*next);
    }
    ts_json_open(json, axis ? NULL : "values", '[');
    for (uint64_t index = 0; index < array->shape.extent[axis]; index++)
        TS_TRY(add_values(json, array, axis + 1, next));
    ts_json_close(json, ']');
    return NULL;
}

ts_error ts_array_json(ts_json *json, const ts_array *array) {
    ts_json_string(json, "expression", array->expression);
    ts_json_string(json, "type", ts_bare_name(array->element.type));
    ts_json_open(json, "sources", '[');
    TS_EACH (layer, array->layers)
        add_source(json, layer);
    ts_json_close(json, ']');
    ts_json_count(json, "undecided", array->undecided);
    if (array->undecided)
        ts_json_string(json, "undecided_reason", array->where->undecided_reason);
    ts_json_bool(json, "may_be_padded", array->may_be_padded);
    add_shape(json, "shape", &array->shape);
    return add_values(json, array, 0, &(uint64_t){0});
}

ts_error ts_array_csv(ts_text *file, const ts_array *array, char radix) {
    for (uint64_t index = 0; index < array->count; index++) {
        TS_TRY(ts_pace(index));
        ts_value value = ts_array_value(array, index);
        ts_csv_value(file, &value, radix);
        if ((index + 1) % ts_array_columns(array) == 0)
            ts_csv_end_row(file);
    }
    return NULL;
}

// NumPy has no type for these, and a float holds each of their values exactly.
static bool needs_widening(const ts_type *type) {
    return type->kind == TS_FLOAT && type->size < 4 && type->format != TS_F16;
}

static const char *numpy_type(const ts_type *type) {
    int letter = type->kind == TS_FLOAT  ? 'f'
                 : type->kind == TS_BOOL ? 'b'
                 : type->is_signed       ? 'i'
                                         : 'u';
    uint64_t size = needs_widening(type) ? sizeof(float) : type->size;
    return ts_format("%c%c%lu", size == 1 ? '|' : '<', letter, size);
}

// The one NumPy type of all the numbers in a type, which it counts. NULL when they differ.
static const char *lane_type(const ts_type *type, uint64_t *lanes) {
    if (ts_is_scalar(type)) {
        ++*lanes;
        return numpy_type(type);
    }
    const char *common = NULL;
    for (size_t index = 0; index < ts_part_count(type); index++) {
        const char *own =
            lane_type(type->kind == TS_ARRAY ? type->element : type->fields[index].type, lanes);
        if (!own || (common && !ts_equal(own, common)))
            return NULL;
        common = own;
    }
    return common;
}

// False when a part cannot be decoded.
static bool add_lanes(ts_text *file, const ts_value *value) {
    if (!value->type)
        return false;
    if (needs_widening(value->type)) {
        float number = (float)ts_value_number(value);
        ts_add_bytes(file, (const char *)&number, sizeof number);
    } else if (ts_is_scalar(value->type)) {
        ts_add_bytes(file, (const char *)&value->bits, value->type->size);
    }
    for (size_t index = 0; index < ts_part_count(value->type); index++) {
        ts_value part = ts_value_part(value, index);
        if (!add_lanes(file, &part))
            return false;
    }
    return true;
}

// Version 1.0 of the format: the magic, a 16-bit length, and a padded Python dictionary.
static void add_npy_header(ts_text *file, const ts_array *array, const char *type, uint64_t lanes) {
    static const char MAGIC[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};
    enum { ALIGNMENT = 64 };
    ts_text header = {0};
    ts_addf(&header, "{'descr': '%s', 'fortran_order': False, 'shape': (", type);
    for (uint32_t axis = 0; axis < array->shape.rank; axis++)
        ts_addf(&header, "%lu, ", array->shape.extent[axis]);
    if (!ts_is_scalar(array->element.type))
        ts_add_unsigned(&header, lanes);
    ts_add(&header, ")}");
    uint16_t length;
    ts_add_repeated(&header, " ",
                    ALIGNMENT - 1 - (sizeof MAGIC + sizeof length + header.length) % ALIGNMENT);
    ts_add(&header, "\n");
    length = header.length;
    ts_add_bytes(file, MAGIC, sizeof MAGIC);
    ts_add_bytes(file, (const char *)&length, sizeof length);
    ts_add_bytes(file, header.data, length);
}

ts_error ts_array_npy(ts_text *file, const ts_array *array) {
    if (array->summary.unavailable)
        return ts_errorf("A .npy file cannot mark what is unavailable, and that is %lu of %s (%s). "
                         "Use --slice, or --csv.",
                         array->summary.unavailable, ts_plural(array->count, "element"),
                         array->missing[array->first_unavailable]);
    uint64_t lanes = 0;
    const char *type = lane_type(array->element.type, &lanes);
    ts_error mixed = ts_errorf("A .npy file holds numbers of one type, and %s is not made of such. "
                               "Give --type, or use --csv.",
                               ts_excerpt(ts_bare_name(array->element.type)));
    if (!type)
        return mixed;
    add_npy_header(file, array, type, lanes);
    for (uint64_t index = 0; index < array->count; index++) {
        TS_TRY(ts_pace(index));
        ts_value value = ts_array_value(array, index);
        if (!add_lanes(file, &value))
            return mixed;
    }
    return NULL;
}

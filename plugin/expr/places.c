#include "expr/places.h"

#include "base/entry.h"
#include "model/numbers.h"
#include "model/qualifiers.h"
#include "model/value.h"

const ts_type *ts_pointer_type(const ts_type *pointee, ts_space space) {
    ts_type *types = TS_NEW(ts_scratch, ts_type, 2);
    types[1] = *pointee;
    types[1].space = space;
    types[0] = (ts_type){.kind = TS_POINTER,
                         .size = 8,
                         .space = TS_UNQUALIFIED,
                         .name = ts_format("%s *", pointee->name),
                         .element = &types[1]};
    return types;
}

const ts_type *ts_array_type(const ts_type *element, uint64_t length) {
    ts_type type = {.kind = TS_ARRAY,
                    .space = element->space,
                    .name = ts_format("%s [%lu]", element->name, length),
                    .element = element,
                    .length = length};
    if (element->kind == TS_OPAQUE || __builtin_mul_overflow(element->size, length, &type.size) ||
        !type.size)
        return NULL;
    return ts_copy(ts_scratch, &type, sizeof type);
}

TS_DEFINE_PART(ts_error, pointee_failure, ts_this_entry())

const ts_type *ts_pointee(const ts_type *pointer) {
    const ts_type *pointee = pointer->element;
    if (pointee)
        return pointee;
    ts_error *failure = pointee_failure();
    *failure = *failure ?: ts_symbols->pointee(pointer, &pointee);
    return *failure ? NULL : pointee;
}

ts_error ts_take_pointee_failure(void) {
    ts_error failure = *pointee_failure();
    *pointee_failure() = NULL;
    return failure;
}

static ts_node *place_at(const ts_node *address, const ts_type *type, ts_space space) {
    ts_node *place = ts_retype(address, type);
    place->is_place = true;
    place->space = space;
    return place;
}

static const ts_node *pointer_to(const ts_node *object, const ts_type *pointee) {
    const ts_type *type = ts_pointer_type(pointee, object->space);
    if (ts_is_path(object))
        return ts_new_node((ts_node){TS_PATH_ADDRESS, type, .operands = {object}});
    return object->is_place ? ts_retype(object, type) : NULL;
}

static const ts_node *load(const ts_node *node) {
    if (!node->is_place && !ts_is_path(node))
        return node;
    return ts_new_node((ts_node){node->is_place ? TS_LOAD : TS_PATH_VALUE, node->type,
                                 .field_bits = node->field_bits, .operands = {node}});
}

static const ts_node *follow(const ts_node *pointer) {
    const ts_type *pointee = ts_pointee(pointer->type);
    if (!pointee)
        return NULL;
    return place_at(pointer, pointee,
                    pointee->space == TS_UNQUALIFIED ? TS_GENERIC : pointee->space);
}

static const ts_node *past_reference(const ts_node *node) {
    if (!node || node->type->kind != TS_REFERENCE)
        return node;
    if (!ts_is_path(node))
        return follow(load(node));
    // The debugger follows a reference by itself.
    const ts_type *referent = ts_pointee(node->type);
    if (!referent)
        return NULL;
    ts_node *path = ts_retype(node, referent);
    path->space = referent->space;
    return path;
}

static ts_node *extract(const ts_node *word, const ts_type *type, uint64_t shift, uint64_t width) {
    if (shift + width > 64 || !width)
        return NULL;
    return ts_new_node((ts_node){TS_EXTRACT, type, .operands = {word}, .shift = shift,
                                 .width = width, .is_signed = type->is_signed});
}

const ts_node *ts_variable_node(const ts_type *type, const ts_leaf *leaf) {
    bool in_memory = leaf->location.in_memory;
    if (type->kind == TS_OPAQUE || (!in_memory && type->size > 8))
        return NULL;
    const ts_node *node =
        ts_new_node((ts_node){TS_VARIABLE, type, in_memory, type->space, .leaf = leaf,
                              .gives_address = in_memory || type->kind == TS_REFERENCE});
    // A register is wider than a small variable, and its other bits mean nothing.
    if (!in_memory && type->size < 8)
        node = extract(node, type, 0, 8 * type->size);
    return past_reference(node);
}

const ts_node *ts_path_node(const ts_type *type, const ts_leaf *leaf) {
    return past_reference(
        ts_new_node((ts_node){TS_PATH, type, .space = type->space, .leaf = leaf}));
}

const ts_node *ts_bound_node(const ts_bound_value *bound, const char *name) {
    if (!bound || !bound->type || bound->type->kind == TS_OPAQUE || !ts_equal(name, "$value"))
        return NULL;
    return extract(ts_new_node((ts_node){TS_BOUND_VALUE, &ts_unsigned_long, .bound = bound}),
                   bound->type, 0, 8 * TS_MIN(bound->type->size, 9));
}

const ts_node *ts_scalar(const ts_node *node) {
    if (node && node->type->kind == TS_ARRAY)
        return pointer_to(node, node->type->element);
    return node && ts_is_scalar(node->type) ? load(node) : NULL;
}

const ts_node *ts_address_of(const ts_node *object) {
    return object && !object->field_bits ? pointer_to(object, object->type) : NULL;
}

const ts_node *ts_dereference(const ts_node *pointer) {
    pointer = ts_scalar(pointer);
    return pointer && pointer->type->kind == TS_POINTER ? follow(pointer) : NULL;
}

static const ts_node *field_of(const ts_node *object, const ts_field *field) {
    if (ts_is_path(object) && (field->is_base || !*field->name)) {
        ts_node *part = ts_retype(object, field->type);
        part->space = object->space;
        return part;
    }
    if (ts_is_path(object))
        return ts_new_node((ts_node){TS_PATH_MEMBER, field->type, .space = object->space,
                                     .field_bits = field->bits, .operands = {object},
                                     .leaf = object->leaf, .member = field->name});
    if (field->position < 0 || (field->type->kind == TS_OPAQUE && !object->is_place))
        return NULL;
    uint64_t shift = field->position;
    if (object->is_place) {
        const ts_node *address = ts_new_node(
            (ts_node){TS_ADD, &ts_long,
                      .operands = {ts_retype(object, &ts_long), ts_constant(&ts_long, shift / 8)}});
        if (!field->bits)
            return place_at(address, field->type, object->space);
        shift %= 8;
        ts_type *bytes = TS_NEW(ts_scratch, ts_type, 1);
        *bytes = (ts_type){.kind = TS_INT, .size = (shift + field->bits + 7) / 8};
        object = load(place_at(address, bytes, object->space));
    }
    ts_node *value = extract(object, field->type, shift, field->bits ?: 8 * field->type->size);
    if (value)
        value->field_bits = field->bits;
    return value;
}

static const ts_node *member_of(const ts_node *object, const char *name) {
    if (!object || object->type->kind != TS_STRUCT)
        return NULL;
    const ts_field *fields = object->type->fields, *end = fields + object->type->field_count;
    const ts_node *found = NULL;
    for (const ts_field *field = fields; field < end; field++)
        if (!field->is_base && ts_equal(field->name, name))
            return past_reference(field_of(object, field));
    for (const ts_field *field = fields; field < end && !found; field++)
        if (ts_is_base_class(field) || !*field->name)
            found = member_of(field_of(object, field), name);
    return found;
}

// CUDA's narrow floats and their packs are decoded, and the program sees only their bits.
static const ts_node *encoded_bits(const ts_node *object) {
    const ts_type *type = object->type;
    if (!ts_is_narrow_float(type) && !ts_encoded_type(ts_bare_name(type)))
        return NULL;
    const ts_type *bits = ts_number_type(ts_format("u%lu", 8 * type->size)).type;
    if (!bits)
        return NULL;
    return object->is_place ? place_at(object, bits, object->space) : ts_retype(load(object), bits);
}

const ts_node *ts_member(const ts_node *object, const char *name) {
    // As in the debugger, "." follows a pointer as well.
    if (object && (object->type->kind == TS_POINTER || object->type->kind == TS_ARRAY))
        object = ts_dereference(object);
    return member_of(object, name) ?: object && ts_equal(name, "__x") ? encoded_bits(object) : NULL;
}

const ts_node *ts_repeat(const ts_node *first, const ts_node *count) {
    first = ts_dereference(ts_address_of(first));
    if (!first || !count || count->operation != TS_CONSTANT || count->is_place ||
        !ts_is_integral(count->type) || (int64_t)count->constant < 0)
        return NULL;
    const ts_type *type = ts_array_type(first->type, count->constant);
    return type ? place_at(first, type, first->space) : NULL;
}

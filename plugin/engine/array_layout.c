#include "engine/array_layout.h"

#include "expr/lexer.h"
#include "expr/places.h"
#include "model/qualifiers.h"

static const uint64_t UNKNOWN = UINT64_MAX;

// Peels off the axes of an array, also of one that a struct only wraps, as cuda::std::array does.
static const ts_type *innermost(const ts_type *type, ts_shape *axes) {
    *axes = (ts_shape){0};
    for (; type && axes->rank < TS_MAX_RANK; type = type->element) {
        if (type->kind == TS_STRUCT && type->field_count == 1 &&
            type->fields->type->kind == TS_ARRAY && type->fields->type->size == type->size)
            type = type->fields->type;
        if (type->kind != TS_ARRAY)
            break;
        axes->extent[axes->rank++] = type->length;
    }
    return type;
}

static ts_error evaluate_in(const ts_array_request *request, ts_thread owner, const char *text,
                            ts_value *value) {
    if (!owner.tile)
        return ts_symbols->evaluate((ts_viewpoint){.is_users = true}, text, value);
    ts_expression *expression;
    ts_value values[TS_TILE_THREADS];
    ts_mask thread = {0};
    ts_mask_add(&thread, owner.thread);
    TS_TRY(ts_expression_create(text, request->selector.function, &expression));
    TS_TRY(ts_evaluate(ts_scratch, expression, owner.tile, &thread, values));
    *value = values[owner.thread];
    return NULL;
}

static ts_error type_named(const ts_array_request *request, const ts_source *source,
                           ts_element *element) {
    *element = ts_number_type(request->type);
    if (element->type)
        return NULL;
    ts_value pointer;
    const char *cast = ts_format("(%s *)0", request->type);
    ts_error error =
        ts_check_expression(cast) ?: evaluate_in(request, source->owner, cast, &pointer);
    if (!error && pointer.type && pointer.type->kind == TS_POINTER)
        element->type = ts_pointee(pointer.type);
    error = error ?: ts_take_pointee_failure();
    if (error == ts_interrupted)
        return error;
    if (error || !element->type)
        return ts_errorf("\"%s\" is not a type. Name one of the program's, or a short one such as "
                         "f32, half, bf16, e4m3, e5m2, e2m1, i8, u32 or half2.",
                         ts_excerpt(request->type));
    element->bits = 8 * element->type->size;
    return NULL;
}

static ts_error choose_element(const ts_array_request *request, const ts_type *declared,
                               ts_array *array) {
    if (request->type)
        TS_TRY(type_named(request, array->sample, &array->element));
    else if (declared)
        array->element = (ts_element){declared, 8 * declared->size};
    const ts_type *type = array->element.type;
    if (!type)
        return ts_errorf("\"%s\" is an address without a type. Give one, as in --type f32.",
                         ts_excerpt(request->expression));
    if (type->untyped)
        return ts_errorf("The type of %s is not known. Give one, as in --type f32.", type->untyped);
    if (type->kind == TS_OPAQUE || type->kind == TS_REFERENCE || !array->element.bits ||
        type->size > TS_MAX_VALUE_SIZE)
        return ts_errorf("Elements of type %s cannot be shown. Give another, as in --type f32.",
                         ts_excerpt(ts_bare_name(type)));
    return NULL;
}

// The declared axes, with rows as long as the chosen element makes them.
static ts_error declared_shape(const ts_type *declared, ts_shape axes, ts_array *array) {
    if (!array->sample->is_object && !axes.rank)
        return ts_errorf("\"%s\" is a pointer, so its extent is unknown. Give one, as in --shape "
                         "8x8.",
                         ts_excerpt(array->expression));
    array->whole = axes.rank ? axes : (ts_shape){1, {1}};
    uint64_t *last = &array->whole.extent[array->whole.rank - 1];
    uint64_t row_bits = *last * 8 * declared->size;
    // NOLINTNEXTLINE(clang-analyzer-core.*): choose_element has refused an element of no bits.
    if (row_bits % array->element.bits)
        array->whole = (ts_shape){1, {0}};
    else
        *last = row_bits / array->element.bits;
    return NULL;
}

static bool has_declared_size(const ts_source *source) {
    return source->is_object && (source->type->size || source->held);
}

static uint64_t room_in(const ts_source *source) {
    return TS_MIN(has_declared_size(source) ? source->type->size : UNKNOWN, source->survey.room);
}

static ts_error close_open_axis(ts_array *array) {
    uint64_t room = room_in(array->sample), others = ts_shape_volume(&array->whole);
    for (uint32_t axis = 0; axis < array->whole.rank; axis++) {
        if (array->whole.extent[axis])
            continue;
        if (room == UNKNOWN)
            return ts_errorf("The size of \"%s\" is unknown. Give every extent, as in --shape 8x8.",
                             ts_excerpt(array->expression));
        array->whole.extent[axis] = TS_MAX(8 * room / array->element.bits / others, 1);
        array->may_be_padded = !has_declared_size(array->sample) && !array->sample->survey.is_exact;
    }
    return NULL;
}

// Where the target cannot tell the size of shared memory, its end shows as a read that fails.
static ts_error overruns_unmeasured(const ts_source *source, uint64_t bytes, bool *answer) {
    bool has_last;
    *answer = false;
    if (source->survey.space != TS_SHARED || source->survey.room != UNKNOWN)
        return NULL;
    TS_TRY(ts_can_read_byte(source, bytes - 1, &has_last));
    return has_last ? NULL : ts_can_read_byte(source, 0, answer);
}

static ts_error check_fit(const ts_array *array, const ts_source *source) {
    const char *text = ts_excerpt(array->expression);
    const char *wanted = ts_format("%s of %s", ts_shape_text(&array->whole),
                                   ts_excerpt(ts_bare_name(array->element.type)));
    uint64_t bits, end;
    if (__builtin_mul_overflow(ts_shape_volume(&array->whole), array->element.bits, &bits) ||
        __builtin_add_overflow(source->address, bits / 8, &end))
        return ts_errorf("%s at 0x%lx would end beyond any memory. Check the address and --shape.",
                         wanted, source->address);
    uint64_t bytes = bits / 8 + (bits % 8 != 0);
    if (bytes > source->survey.room)
        return ts_errorf("%s takes %s, which would read past the shared allocation: it ends %s "
                         "after \"%s\". Give a smaller --shape.",
                         wanted, ts_plural(bytes, "byte"), ts_plural(source->survey.room, "byte"),
                         text);
    if (bytes > room_in(source))
        return ts_errorf("%s takes %s, which would read past \"%s\": it has %lu. Give a smaller "
                         "--shape, or a pointer (&) to read beyond it.",
                         wanted, ts_plural(bytes, "byte"), text, room_in(source));
    uint64_t room = UNKNOWN;
    if (!source->held && !ts_is_per_tile(source))
        TS_TRY(ts_find_allocated_room(source->address, &room));
    if (!room)
        return ts_errorf("\"%s\" is in memory that has been freed. Stop before that.", text);
    if (bytes > room)
        return ts_errorf("%s takes %s, which would read past the allocation: it ends %s after "
                         "\"%s\". Give a smaller --shape.",
                         wanted, ts_plural(bytes, "byte"), ts_plural(room, "byte"), text);
    bool overruns;
    TS_TRY(overruns_unmeasured(source, bytes, &overruns));
    if (overruns)
        return ts_errorf("%s takes %s, which would read past the shared allocation. Give a smaller "
                         "--shape.",
                         wanted, ts_plural(bytes, "byte"));
    return NULL;
}

static const char *type_text(const ts_source *source) {
    if (source->tensor)
        return ts_format("a %s tensor of %s", ts_shape_text(&source->tensor->shape),
                         ts_bare_name(source->type));
    return source->type ? ts_bare_name(source->type) : "an address";
}

static ts_error refuse_mixture(const ts_array *array, const ts_source *layer) {
    return ts_errorf("\"%s\" is %s in one thread and %s in another. Choose with --frame or "
                     "--thread.",
                     ts_excerpt(array->expression), ts_excerpt(type_text(array->sample)),
                     ts_excerpt(type_text(layer)));
}

static ts_error check_layers(const ts_array *array) {
    TS_EACH (layer, array->layers) {
        if (layer->missing)
            continue;
        if (!ts_equal(type_text(layer), type_text(array->sample)))
            return refuse_mixture(array, layer);
        TS_TRY(check_fit(array, layer));
    }
    return NULL;
}

static ts_error stack_layers(ts_array *array) {
    ts_shape *shape = &array->shape;
    if (array->layers.count > 1)
        shape->extent[shape->rank++] = array->layers.count;
    for (uint32_t axis = 0; axis < array->part.rank; axis++)
        shape->extent[shape->rank++] = array->part.extent[axis];
    array->count = ts_shape_volume(shape);
    if (array->count > TS_MAX_ARRAY_ELEMENTS ||
        array->count * array->element.type->size > TS_MAX_ARRAY_BYTES)
        return ts_errorf("%s is too much to read at once: the limits are %d elements and %d MiB. "
                         "Choose a part with --slice.",
                         ts_shape_text(shape), TS_MAX_ARRAY_ELEMENTS, TS_MAX_ARRAY_BYTES >> 20);
    return NULL;
}

static ts_error lay_out_tensor(const ts_array_request *request, ts_array *array) {
    const ts_source *sample = array->sample;
    const char *text = ts_excerpt(array->expression);
    if (request->shape)
        return ts_errorf("\"%s\" is a tensor, and has the shape %s. Leave out --shape, or choose a "
                         "part with --slice.",
                         text, ts_shape_text(&sample->tensor->shape));
    TS_TRY(choose_element(request, sample->type, array));
    if (!request->type)
        array->element = sample->element;
    if (array->element.bits != sample->element.bits)
        return ts_errorf("The elements of \"%s\" have %u bits. Give a --type of that size.", text,
                         (uint32_t)sample->element.bits);
    array->whole = sample->tensor->shape;
    TS_EACH (layer, array->layers)
        if (!layer->missing && !ts_equal(type_text(layer), type_text(sample)))
            return refuse_mixture(array, layer);
    return NULL;
}

static ts_error lay_out_memory(const ts_array_request *request, ts_array *array) {
    ts_shape axes;
    const ts_type *declared = innermost(array->sample->type, &axes);
    TS_TRY(choose_element(request, declared, array));
    TS_TRY(request->shape ? ts_shape_parse(request->shape, &array->whole)
                          : declared_shape(declared, axes, array));
    TS_TRY(close_open_axis(array));
    return check_layers(array);
}

ts_error ts_lay_out_array(const ts_array_request *request, ts_array *array) {
    TS_TRY((array->sample->tensor ? lay_out_tensor : lay_out_memory)(request, array));
    TS_TRY(ts_slice_parse(request->slice, &array->whole, &array->slice, &array->part));
    return stack_layers(array);
}

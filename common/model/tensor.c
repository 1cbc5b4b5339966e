// CuTe keeps a tensor's static numbers in its type, and only the dynamic ones in the object. The
// members that hold those have changed from release to release, but their order is always that of
// the type's name: the layout's, and then the engine's. So the name is walked, and each dynamic
// number in it takes the object's next scalar.
#include "model/tensor.h"

#include "model/value.h"

typedef struct {
    const ts_type *type;
    uint64_t offset;
} member;

typedef struct {
    TS_LIST(member) members;
    size_t taken;
    const uint8_t *bytes;
    ts_tensor *tensor;
} decoder;

typedef TS_LIST(int64_t) numbers;

static const ts_error_info UNKNOWN_LAYOUT = {TS_ERROR_UNSUPPORTED,
                                             "its layout is of an unknown kind"};

static void find_members(decoder *job, const ts_type *type, uint64_t offset) {
    if (type->kind != TS_STRUCT)
        *TS_PUSH(ts_scratch, job->members) = (member){type, offset};
    for (size_t index = 0; type->kind == TS_STRUCT && index < type->field_count; index++)
        find_members(job, type->fields[index].type, offset + type->fields[index].position / 8);
}

static const member *take_member(decoder *job, ts_kind kind) {
    bool is_there =
        job->taken < job->members.count && job->members.items[job->taken].type->kind == kind;
    return is_there ? &job->members.items[job->taken++] : NULL;
}

static uint64_t value_of(const decoder *job, const member *scalar) {
    return ts_value_at(scalar->type, job->bytes + scalar->offset).bits;
}

static bool is_named(const ts_template_name *tree, const char *name, size_t arguments) {
    return ts_is_template(tree, name) && tree->arguments.count == arguments;
}

static ts_error take_number(decoder *job, const ts_template_name *tree, int64_t *number) {
    const ts_template_name *arguments = tree->arguments.items;
    if (is_named(tree, "C", 1) || is_named(tree, "constant", 2) ||
        is_named(tree, "integral_constant", 2)) {
        if (!ts_template_number(&arguments[tree->arguments.count - 1], number))
            return &UNKNOWN_LAYOUT;
        ts_addf(&job->tensor->text, "_%ld", *number);
        return NULL;
    }
    int64_t fixed_bits = 0;
    if (tree->arguments.count &&
        !(is_named(tree, "MixedBits", 2) && ts_template_number(arguments, &fixed_bits)))
        return &UNKNOWN_LAYOUT;
    const member *dynamic = take_member(job, TS_INT);
    if (!dynamic)
        return &UNKNOWN_LAYOUT;
    *number = fixed_bits | (int64_t)value_of(job, dynamic);
    ts_addf(&job->tensor->text, "%ld", *number);
    return NULL;
}

// `ends` gets the count of numbers after each of the outermost modes. It may be NULL.
static ts_error take_tuple(decoder *job, const ts_template_name *tree, numbers *flat,
                           numbers *ends) {
    bool is_tuple = ts_is_template(tree, "tuple");
    ts_add(&job->tensor->text, is_tuple ? "(" : "");
    for (size_t index = 0; index < (is_tuple ? tree->arguments.count : 1); index++) {
        ts_add(&job->tensor->text, index ? "," : "");
        TS_TRY(is_tuple ? take_tuple(job, &tree->arguments.items[index], flat, NULL)
                        : take_number(job, tree, TS_PUSH(ts_scratch, *flat)));
        if (ends)
            *TS_PUSH(ts_scratch, *ends) = (int64_t)flat->count;
    }
    ts_add(&job->tensor->text, is_tuple ? ")" : "");
    return NULL;
}

static ts_error make_shape(numbers extents, numbers ends, ts_shape *shape) {
    if (ends.count > TS_MAX_RANK)
        return ts_errorf("it has more than %d modes", TS_MAX_RANK);
    *shape = (ts_shape){TS_MAX(ends.count, 1), {1}};
    int64_t next = 0;
    for (size_t axis = 0; axis < ends.count; axis++)
        for (shape->extent[axis] = 1; next < ends.items[axis]; next++)
            shape->extent[axis] *= extents.items[next];
    return NULL;
}

static ts_error take_strided(decoder *job, const ts_template_name *tree, ts_layout *layout,
                             ts_shape *shape) {
    numbers extents = {0}, strides = {0}, ends = {0};
    TS_TRY(take_tuple(job, &tree->arguments.items[0], &extents, &ends));
    ts_add(&job->tensor->text, ":");
    TS_TRY(take_tuple(job, &tree->arguments.items[1], &strides, NULL));
    if (extents.count != strides.count)
        return &UNKNOWN_LAYOUT;
    int64_t size = 1;
    for (size_t index = 0; index < extents.count; index++) {
        int64_t extent = extents.items[index];
        if (extent < 1 || __builtin_mul_overflow(size, extent, &size))
            return ts_errorf("it has an extent of %ld", extent);
        *TS_PUSH(ts_scratch, layout->modes) = (ts_mode){extent, strides.items[index]};
    }
    return shape ? make_shape(extents, ends, shape) : NULL;
}

static ts_error take_swizzle(decoder *job, const ts_template_name *tree, ts_swizzle *swizzle) {
    enum { WIDEST = 32 };
    int64_t values[3];
    for (size_t index = 0; index < TS_COUNT(values); index++)
        if (!is_named(tree, "Swizzle", TS_COUNT(values)) ||
            !ts_template_number(&tree->arguments.items[index], &values[index]) ||
            values[index] >= WIDEST || values[index] < (index < 2 ? 0 : 1 - WIDEST))
            return &UNKNOWN_LAYOUT;
    *swizzle = (ts_swizzle){values[0], values[1], (int32_t)values[2]};
    ts_addf(&job->tensor->text, "Sw<%ld,%ld,%ld>", values[0], values[1], values[2]);
    return NULL;
}

// `shape` is NULL for a layout that is only applied to another's offsets.
static ts_error take_layout(decoder *job, const ts_template_name *tree, const ts_layout **result,
                            ts_shape *shape) {
    ts_layout *layout = TS_NEW(ts_scratch, ts_layout, 1);
    *result = layout;
    if (is_named(tree, "Layout", 2))
        return take_strided(job, tree, layout, shape);
    if (!is_named(tree, "ComposedLayout", 3)) {
        layout->kind = TS_SWIZZLED;
        return shape ? &UNKNOWN_LAYOUT : take_swizzle(job, tree, &layout->swizzle);
    }
    layout->kind = TS_COMPOSED;
    TS_TRY(take_layout(job, &tree->arguments.items[0], &layout->outer, NULL));
    ts_add(&job->tensor->text, " o ");
    TS_TRY(take_number(job, &tree->arguments.items[1], &layout->offset));
    ts_add(&job->tensor->text, " o ");
    return take_layout(job, &tree->arguments.items[2], &layout->inner, shape);
}

static ts_error take_iterator(decoder *job, const ts_template_name *tree) {
    ts_tensor *tensor = job->tensor;
    const ts_template_name *arguments = tree->arguments.items;
    if (is_named(tree, "gmem_ptr", 1) || is_named(tree, "smem_ptr", 1) ||
        is_named(tree, "rmem_ptr", 1))
        return take_iterator(job, arguments);
    if (is_named(tree, "swizzle_ptr", 2) && !tensor->address_swizzle.bits) {
        ts_add(&tensor->text, " at addresses swizzled by ");
        TS_TRY(take_swizzle(job, arguments, &tensor->address_swizzle));
        return take_iterator(job, &arguments[1]);
    }
    bool is_narrow = is_named(tree, "subbyte_iterator", 1);
    const member *pointer = tree->is_pointer || is_narrow ? take_member(job, TS_POINTER) : NULL;
    const member *skipped = pointer && is_narrow ? take_member(job, TS_INT) : NULL;
    if (!pointer)
        return ts_fail(TS_ERROR_UNSUPPORTED, "its iterator is a %s, which is no pointer",
                       tree->name);
    tensor->element = is_narrow ? arguments : tree;
    tensor->is_packed = is_narrow;
    tensor->storage = pointer->type;
    tensor->start = value_of(job, pointer);
    tensor->skipped_bits = skipped ? value_of(job, skipped) : 0;
    return NULL;
}

static ts_error take_engine(decoder *job, const ts_template_name *tree) {
    if (is_named(tree, "ViewEngine", 1) || is_named(tree, "ConstViewEngine", 1))
        return take_iterator(job, tree->arguments.items);
    const member *array = is_named(tree, "ArrayEngine", 2) ? take_member(job, TS_ARRAY) : NULL;
    if (!array)
        return ts_fail(TS_ERROR_UNSUPPORTED, "its engine is of an unknown kind");
    job->tensor->element = tree->arguments.items;
    job->tensor->is_packed = true;
    job->tensor->storage = array->type;
    job->tensor->start = array->offset;
    return NULL;
}

static bool holds_coordinates(const ts_template_name *tree) {
    bool holds = ts_is_template(tree, "ArithmeticTupleIterator");
    TS_EACH (argument, tree->arguments)
        holds = holds || holds_coordinates(argument);
    return holds;
}

ts_error ts_decode_tensor(const ts_template_name *engine, const ts_template_name *layout,
                          const ts_type *type, const uint8_t *bytes, ts_tensor *tensor) {
    *tensor = (ts_tensor){0};
    decoder job = {.bytes = bytes, .tensor = tensor};
    if (holds_coordinates(engine))
        return ts_fail(TS_ERROR_UNSUPPORTED, "it holds coordinates, and is in no memory");
    find_members(&job, type, 0);
    TS_EACH (each, job.members)
        if (each->offset > type->size || each->type->size > type->size - each->offset)
            return &UNKNOWN_LAYOUT;
    TS_TRY(take_layout(&job, layout, &tensor->layout, &tensor->shape));
    TS_TRY(take_engine(&job, engine));
    return job.taken == job.members.count ? NULL : &UNKNOWN_LAYOUT;
}

static uint64_t swizzled(ts_swizzle swizzle, uint64_t offset) {
    uint64_t mask = ((1ULL << swizzle.bits) - 1) << (swizzle.base + TS_MAX(swizzle.shift, 0));
    return offset ^ (swizzle.shift >= 0 ? (offset & mask) >> swizzle.shift
                                        : (offset & mask) << -swizzle.shift);
}

// In unsigned numbers, which wrap where a tensor that is not yet constructed would overflow.
static uint64_t offset_of(const ts_layout *layout, uint64_t index) {
    if (layout->kind == TS_SWIZZLED)
        return swizzled(layout->swizzle, index);
    if (layout->kind == TS_COMPOSED)
        return offset_of(layout->outer, layout->offset + offset_of(layout->inner, index));
    uint64_t offset = 0;
    for (size_t each = 0; each < layout->modes.count; each++) {
        ts_mode mode = layout->modes.items[each];
        // The last mode goes on past its extent.
        offset += (each + 1 < layout->modes.count ? index % mode.extent : index) * mode.stride;
        index /= mode.extent;
    }
    return offset;
}

int64_t ts_tensor_bit(const ts_tensor *tensor, const uint64_t *position, uint32_t element_bits) {
    uint64_t index = 0;
    for (uint32_t axis = tensor->shape.rank; axis--;)
        index = index * tensor->shape.extent[axis] + position[axis];
    uint64_t bit = offset_of(tensor->layout, index) * element_bits + tensor->skipped_bits;
    uint64_t address = swizzled(tensor->address_swizzle, tensor->start + ((int64_t)bit >> 3));
    return (int64_t)(8 * (address - tensor->start) + bit % 8);
}

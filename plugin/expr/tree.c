// The typing rules are GDB's, which differ from C's in the places noted.
#include "expr/tree.h"

#include "model/value.h"

#include <stdlib.h>

const ts_type ts_bool = {.kind = TS_BOOL, .size = 1, .name = "bool"};
const ts_type ts_char = {.kind = TS_INT, .size = 1, .is_signed = true, .name = "char"};
const ts_type ts_int = {.kind = TS_INT, .size = 4, .is_signed = true, .name = "int"};
const ts_type ts_unsigned = {.kind = TS_INT, .size = 4, .name = "unsigned int"};
const ts_type ts_long = {.kind = TS_INT, .size = 8, .is_signed = true, .name = "long"};
const ts_type ts_unsigned_long = {.kind = TS_INT, .size = 8, .name = "unsigned long"};
const ts_type ts_float = {.kind = TS_FLOAT, .size = 4, .format = TS_F32, .name = "float"};
const ts_type ts_double = {.kind = TS_FLOAT, .size = 8, .format = TS_F64, .name = "double"};

static ts_node *make(ts_node node) {
    return ts_copy(ts_scratch, &node, sizeof node);
}

static const ts_node *apply(ts_operation operation, const ts_type *type, const ts_node *left,
                            const ts_node *right) {
    if (!left || !right)
        return NULL;
    return make((ts_node){.operation = operation, .type = type, .operands = {left, right}});
}

// The same computation, seen as a value or as a place of another type.
static ts_node *retype(const ts_node *node, const ts_type *type, bool is_place, ts_space space) {
    ts_node *copy = make(*node);
    copy->type = type;
    copy->is_place = is_place;
    copy->space = space;
    return copy;
}

const ts_node *ts_constant(const ts_type *type, uint64_t bits) {
    return make((ts_node){.operation = TS_CONSTANT, .type = type, .constant = bits});
}

const ts_node *ts_builtin_node(ts_builtin builtin, uint32_t axis) {
    return make(
        (ts_node){.operation = TS_BUILTIN, .type = &ts_unsigned, .builtin = builtin, .axis = axis});
}

static const ts_type *pointee_of(const ts_type *pointer) {
    const ts_type *pointee = pointer->element;
    if (!pointee && ts_host->pointee(pointer, &pointee))
        return NULL;
    return pointee->kind == TS_OPAQUE || !pointee->size ? NULL : pointee;
}

static const ts_node *pointer_to(const ts_node *place, const ts_type *pointee) {
    ts_type *types = TS_NEW(ts_scratch, ts_type, 2);
    types[1] = *pointee;
    types[1].space = place->space;
    types[0] = (ts_type){.kind = TS_POINTER, .size = 8, .name = "pointer", .element = &types[1]};
    return retype(place, types, false, TS_UNQUALIFIED);
}

static const ts_node *load(const ts_node *node) {
    if (!node->is_place)
        return node;
    return make((ts_node){.operation = TS_LOAD, .type = node->type, .operands = {node}});
}

static const ts_node *follow(const ts_node *pointer) {
    const ts_type *pointee = pointee_of(pointer->type);
    if (!pointee)
        return NULL;
    return retype(pointer, pointee, true,
                  pointee->space == TS_UNQUALIFIED ? TS_GENERIC : pointee->space);
}

static const ts_node *past_reference(const ts_node *node) {
    return node->type->kind == TS_REFERENCE ? follow(load(node)) : node;
}

static const ts_node *scalar(const ts_node *node) {
    if (node && node->is_place && node->type->kind == TS_ARRAY)
        return pointer_to(node, node->type->element);
    return node && ts_is_scalar(node->type) ? load(node) : NULL;
}

static const ts_node *extract(const ts_node *word, const ts_type *type, uint64_t shift,
                              uint64_t width) {
    if (shift + width > 64 || !width)
        return NULL;
    return make((ts_node){.operation = TS_EXTRACT,
                          .type = type,
                          .operands = {word},
                          .shift = shift,
                          .width = width,
                          .is_signed = type->is_signed});
}

const ts_node *ts_variable_node(const ts_type *type, const ts_location *location) {
    if (type->kind == TS_OPAQUE || (!location->in_memory && type->size > 8))
        return NULL;
    const ts_node *node = make((ts_node){.operation = TS_VARIABLE,
                                         .type = type,
                                         .is_place = location->in_memory,
                                         .space = type->space,
                                         .location = location});
    // A register is wider than a small variable, and its other bits mean nothing.
    if (!location->in_memory && type->size < 8)
        node = extract(node, type, 0, 8 * type->size);
    return node ? past_reference(node) : NULL;
}

static bool is_narrow_float(const ts_type *type) {
    return type->kind == TS_FLOAT && type->size < 4;
}

const ts_node *ts_cast(const ts_type *type, const ts_node *operand) {
    operand = scalar(operand);
    if (!operand || !ts_is_arithmetic(type) || is_narrow_float(type) ||
        (type->kind == TS_FLOAT && operand->type->kind == TS_POINTER))
        return NULL;
    return make((ts_node){.operation = TS_CONVERT, .type = type, .operands = {operand}});
}

static const ts_type *promoted(const ts_type *type) {
    if (type->size < 4)
        return &ts_int;
    if (type->size == 4)
        return type->is_signed ? &ts_int : &ts_unsigned;
    return type->is_signed ? &ts_long : &ts_unsigned_long;
}

static const ts_type *common_type(const ts_type *a, const ts_type *b) {
    if (a->kind == TS_FLOAT || b->kind == TS_FLOAT)
        return a->kind != TS_FLOAT || (b->kind == TS_FLOAT && b->size > a->size) ? b : a;
    a = promoted(a);
    b = promoted(b);
    return a->size != b->size ? (a->size > b->size ? a : b) : (a->is_signed ? b : a);
}

static const ts_node *truth(const ts_node *node) {
    node = scalar(node);
    return node ? apply(TS_UNEQUAL, &ts_bool, node, ts_constant(node->type, 0)) : NULL;
}

static const ts_node *choose(const ts_node *condition, const ts_node *yes, const ts_node *no) {
    if (!condition || !yes || !no)
        return NULL;
    return make(
        (ts_node){.operation = TS_CHOOSE, .type = yes->type, .operands = {condition, yes, no}});
}

// GDB gives the arm that was taken, unconverted, so the arms must already agree.
const ts_node *ts_choice(const ts_node *condition, const ts_node *yes, const ts_node *no) {
    if (!yes || !no || !ts_is_arithmetic(yes->type) || yes->type->kind != no->type->kind ||
        yes->type->size != no->type->size || yes->type->is_signed != no->type->is_signed ||
        yes->type->format != no->type->format || yes->type->fields != no->type->fields)
        return NULL;
    return choose(truth(condition), scalar(yes), scalar(no));
}

static const ts_node *pointer_arithmetic(ts_operation operation, const ts_node *left,
                                         const ts_node *right) {
    if (left->type->kind == TS_FLOAT || right->type->kind == TS_FLOAT)
        return NULL;
    if (operation >= TS_EQUAL)
        return apply(operation, &ts_bool, ts_cast(&ts_unsigned_long, left),
                     ts_cast(&ts_unsigned_long, right));
    if (operation == TS_ADD && left->type->kind != TS_POINTER)
        return pointer_arithmetic(operation, right, left);
    const ts_type *pointee = left->type->kind == TS_POINTER ? pointee_of(left->type) : NULL;
    if (!pointee || (operation != TS_ADD && operation != TS_SUBTRACT))
        return NULL;
    const ts_node *stride = ts_constant(&ts_long, pointee->size);
    const ts_node *base = ts_cast(&ts_long, left), *other = ts_cast(&ts_long, right);
    if (right->type->kind != TS_POINTER)
        return apply(operation, left->type, base, apply(TS_MULTIPLY, &ts_long, other, stride));
    if (operation != TS_SUBTRACT)
        return NULL;
    return apply(TS_DIVIDE, &ts_long, apply(TS_SUBTRACT, &ts_long, base, other), stride);
}

// GDB would round the other operand to the narrow format, which changes nothing for these.
static bool compares_exactly_with_narrow(const ts_node *node) {
    return (is_narrow_float(node->type) && node->type->size == 2) ||
           (node->operation == TS_CONSTANT && llabs((int64_t)node->constant) <= 256);
}

const ts_node *ts_binary(ts_operation operation, const ts_node *left, const ts_node *right) {
    if (operation == TS_AND)
        return choose(truth(left), truth(right), ts_constant(&ts_bool, false));
    if (operation == TS_OR)
        return choose(truth(left), ts_constant(&ts_bool, true), truth(right));
    if (!(left = scalar(left)) || !(right = scalar(right)))
        return NULL;
    if (left->type->kind == TS_POINTER || right->type->kind == TS_POINTER)
        return pointer_arithmetic(operation, left, right);
    bool compares = operation >= TS_EQUAL;
    // GDB does not promote two truth values, and refuses most operations on them.
    if (left->type->kind == TS_BOOL && right->type->kind == TS_BOOL)
        return (operation >= TS_BIT_AND && operation <= TS_BIT_XOR) || operation == TS_EQUAL ||
                       operation == TS_UNEQUAL
                   ? apply(operation, &ts_bool, left, right)
                   : NULL;
    const ts_type *type = common_type(left->type, right->type);
    if (type->kind == TS_FLOAT && !compares && operation > TS_DIVIDE)
        return NULL;
    if (operation == TS_SHIFT_LEFT || operation == TS_SHIFT_RIGHT)
        return apply(operation, promoted(left->type), ts_cast(promoted(left->type), left), right);
    if (is_narrow_float(type) && type->size == 2 && compares &&
        compares_exactly_with_narrow(left) && compares_exactly_with_narrow(right))
        type = &ts_float;
    return apply(operation, compares ? &ts_bool : type, ts_cast(type, left), ts_cast(type, right));
}

const ts_node *ts_unary(char sign, const ts_node *operand) {
    if (sign == '&')
        return operand && operand->is_place ? pointer_to(operand, operand->type) : NULL;
    if (!(operand = scalar(operand)))
        return NULL;
    if (sign == '!')
        return apply(TS_EQUAL, &ts_bool, operand, ts_constant(operand->type, 0));
    if ((sign == '*') != (operand->type->kind == TS_POINTER))
        return NULL;
    if (sign == '*')
        return follow(operand);
    // An enumeration keeps its type here in GDB.
    if (operand->type->kind == TS_ENUM)
        return NULL;
    const ts_type *type = common_type(operand->type, operand->type);
    if (sign == '+')
        return ts_cast(type, operand);
    // GDB negates by subtracting from zero, so -0.0 is never the result.
    return sign == '-' ? ts_binary(TS_SUBTRACT, ts_constant(type, 0), operand)
                       : ts_binary(TS_BIT_XOR, operand, ts_cast(type, ts_constant(&ts_long, -1)));
}

const ts_node *ts_subscript(const ts_node *base, const ts_node *index) {
    if (!(base = scalar(base)) || !index || base->type->kind != TS_POINTER ||
        !ts_is_integral(index->type))
        return NULL;
    return ts_unary('*', ts_binary(TS_ADD, base, index));
}

static const ts_node *field_of(const ts_node *object, const ts_field *field) {
    if (field->type->kind == TS_OPAQUE || field->position < 0)
        return NULL;
    if (!object->is_place)
        return extract(object, field->type, field->position, field->bits ?: 8 * field->type->size);
    const ts_node *address = apply(TS_ADD, &ts_long, pointer_to(object, object->type),
                                   ts_constant(&ts_long, field->position / 8));
    if (!field->bits)
        return retype(address, field->type, true, object->space);
    ts_type *bytes = TS_NEW(ts_scratch, ts_type, 1);
    *bytes = (ts_type){.kind = TS_INT, .size = (field->position % 8 + field->bits + 7) / 8};
    return extract(load(retype(address, bytes, true, object->space)), field->type,
                   field->position % 8, field->bits);
}

const ts_node *ts_member(const ts_node *object, const char *name) {
    // GDB lets "." follow a pointer as well.
    if (object && object->type->kind == TS_POINTER)
        object = ts_unary('*', object);
    if (!object || object->type->kind != TS_STRUCT)
        return NULL;
    const ts_field *fields = object->type->fields, *end = fields + object->type->field_count;
    const ts_node *found = NULL;
    for (const ts_field *field = fields; field < end; field++)
        if (!field->is_base && ts_equal(field->name, name))
            return (found = field_of(object, field)) ? past_reference(found) : NULL;
    for (const ts_field *field = fields; field < end && !found; field++)
        if (field->is_base || !*field->name)
            found = ts_member(field_of(object, field), name);
    return found;
}

#include "expr/operators.h"

#include "expr/arithmetic.h"
#include "expr/places.h"
#include "model/qualifiers.h"
#include "model/value.h"

static bool is_constant(const ts_node *node) {
    return node->operation == TS_CONSTANT;
}

// Constants are folded, so that `2 * N` can be a length.
static const ts_node *apply(ts_operation operation, const ts_type *type, const ts_node *left,
                            const ts_node *right) {
    if (!left || !right)
        return NULL;
    const ts_node *node = ts_new_node((ts_node){operation, type, .operands = {left, right}});
    if (!is_constant(left) || !is_constant(right))
        return node;
    uint64_t bits = left->constant;
    return ts_calculate(node, &bits, right->constant) ? node : ts_constant(type, bits);
}

static const ts_node *convert(const ts_type *type, const ts_node *scalar) {
    if (is_constant(scalar))
        return ts_constant(type, ts_convert(scalar->type, type, scalar->constant));
    bool keeps_bits = type->kind == scalar->type->kind && type->size == scalar->type->size &&
                      type->is_signed == scalar->type->is_signed &&
                      type->format == scalar->type->format;
    if (keeps_bits)
        return ts_retype(scalar, type);
    return ts_new_node((ts_node){TS_CONVERT, type, .operands = {scalar}, .converted_to = type});
}

static ts_space space_of(const ts_node *pointer) {
    const ts_type *pointee = pointer->type->kind == TS_POINTER ? ts_pointee(pointer->type) : NULL;
    return pointee ? pointee->space : TS_UNQUALIFIED;
}

// Addresses in these spaces count from the start of the space. The kernel's own are generic.
static bool has_offsets(ts_space space) {
    return space == TS_SHARED || space == TS_LOCAL || space == TS_PARAMETER;
}

static bool base_offset(const ts_type *derived, const ts_type *base, int64_t *offset) {
    for (size_t index = 0; derived->kind == TS_STRUCT && index < derived->field_count; index++) {
        const ts_field *field = &derived->fields[index];
        if (ts_is_base_class(field) && (ts_equal(ts_bare_name(field->type), ts_bare_name(base)) ||
                                        base_offset(field->type, base, offset))) {
            *offset += field->position / 8;
            return true;
        }
    }
    return false;
}

// The result points into the same space as the operand, unless the type names one.
static const ts_node *cast_to_pointer(const ts_type *type, const ts_node *operand, bool rebases) {
    const ts_type *to = ts_pointee(type);
    if (!to || operand->type->kind == TS_FLOAT)
        return NULL;
    type = ts_pointer_type(to, to->space == TS_UNQUALIFIED ? space_of(operand) : to->space);
    const ts_type *from = operand->type->kind == TS_POINTER ? ts_pointee(operand->type) : NULL;
    int64_t up = 0, down = 0;
    if (rebases && from && (base_offset(from, to, &up) || base_offset(to, from, &down)))
        return apply(TS_REBASE, type, operand, ts_constant(&ts_long, up - down));
    return convert(type, operand);
}

// A cast says what its bytes are. Where that cannot be meant, a pointer is to its start.
static const ts_node *cast_untyped(const ts_type *type, const ts_node *object) {
    const ts_node *address = ts_address_of(object);
    if (!address)
        return NULL;
    if (type->size == object->type->size && type->kind != TS_OPAQUE)
        return ts_dereference(ts_retype(address, ts_pointer_type(type, object->space)));
    return type->kind == TS_POINTER ? cast_to_pointer(type, address, false) : NULL;
}

static const ts_node *cast(const ts_type *type, const ts_node *operand, bool rebases) {
    if (operand && ts_is_untyped_bytes(operand->type) && type->kind != TS_REFERENCE)
        return cast_untyped(type, operand);
    if (type->kind == TS_REFERENCE) {
        const ts_type *referent = ts_pointee(type);
        if (!referent || !(operand = ts_address_of(operand)))
            return NULL;
        return ts_dereference(
            cast_to_pointer(ts_pointer_type(referent, referent->space), operand, rebases));
    }
    if (!(operand = ts_scalar(operand)))
        return NULL;
    if (type->kind == TS_POINTER)
        return cast_to_pointer(type, operand, rebases);
    if (!ts_is_arithmetic(type) ||
        (type->kind == TS_FLOAT && (type->size < 2 || operand->type->kind == TS_POINTER)))
        return NULL;
    return convert(type, operand);
}

const ts_node *ts_cast(const ts_type *type, const ts_node *operand) {
    return cast(type, operand, true);
}

const ts_node *ts_reinterpret(const ts_type *type, const ts_node *operand) {
    return cast(type, operand, false);
}

// Compilers record a plain enumeration as unsigned, though it is promoted by its values.
static bool enumerators_fit_int(const ts_type *type) {
    for (size_t index = 0; index < type->field_count; index++)
        if ((uint64_t)type->fields[index].position > INT32_MAX)
            return false;
    return type->field_count;
}

const ts_type *ts_promoted_type(const ts_node *operand) {
    const ts_type *type = operand->type;
    if (type->kind == TS_FLOAT)
        return type->size < 2 ? &ts_float : type;
    uint64_t bits = operand->field_bits ?: 8 * type->size;
    if (bits < 32 || (bits == 32 && type->kind == TS_ENUM && enumerators_fit_int(type)))
        return &ts_int;
    if (bits == 32)
        return type->is_signed ? &ts_int : &ts_unsigned;
    return type->is_signed ? &ts_long : &ts_unsigned_long;
}

// CUDA has operators for two halves. It calls a mix ambiguous, and that is widened here.
const ts_type *ts_common_type(const ts_node *left, const ts_node *right) {
    const ts_type *a = ts_promoted_type(left), *b = ts_promoted_type(right);
    if (a->kind == TS_FLOAT && b->kind == TS_FLOAT && a->format == b->format)
        return a;
    if (a->kind == TS_FLOAT || b->kind == TS_FLOAT)
        return (a->kind == TS_FLOAT && a->size == 8) || (b->kind == TS_FLOAT && b->size == 8)
                   ? &ts_double
                   : &ts_float;
    return a->size != b->size ? (a->size > b->size ? a : b) : (a->is_signed ? b : a);
}

static const ts_node *truth_of(const ts_node *operand) {
    return ts_cast(&ts_bool, ts_scalar(operand));
}

static const ts_node *choose(const ts_node *condition, const ts_node *yes, const ts_node *no) {
    if (!(condition = truth_of(condition)) || !yes || !no)
        return NULL;
    return ts_new_node((ts_node){TS_CHOOSE, yes->type, .operands = {condition, yes, no}});
}

static bool is_same_number_type(const ts_type *a, const ts_type *b) {
    return a->kind == b->kind && a->size == b->size && a->is_signed == b->is_signed &&
           a->format == b->format &&
           (a->kind != TS_ENUM || ts_equal(ts_bare_name(a), ts_bare_name(b)));
}

static const ts_node *choose_pointer(const ts_node *condition, const ts_node *yes,
                                     const ts_node *no) {
    const ts_type *type = yes->type->kind == TS_POINTER && !is_constant(yes) ? yes->type : no->type;
    ts_space first = space_of(yes), second = space_of(no);
    if (type->kind != TS_POINTER)
        type = yes->type;
    if (!is_constant(yes) && !is_constant(no) && first != second) {
        const ts_type *pointee = ts_pointee(type);
        if (has_offsets(first) || has_offsets(second) || !pointee)
            return NULL;
        type = ts_pointer_type(pointee, TS_GENERIC);
    }
    return choose(condition, ts_cast(type, yes), ts_cast(type, no));
}

const ts_node *ts_choice(const ts_node *condition, const ts_node *yes, const ts_node *no) {
    if (yes && no && yes->type->kind == TS_STRUCT && no->type->kind == TS_STRUCT &&
        ts_equal(ts_bare_name(yes->type), ts_bare_name(no->type))) {
        if (!yes->is_place && !no->is_place && !ts_is_path(yes) && !ts_is_path(no))
            return choose(condition, yes, no);
        return ts_dereference(ts_choice(condition, ts_address_of(yes), ts_address_of(no)));
    }
    if (!(yes = ts_scalar(yes)) || !(no = ts_scalar(no)))
        return NULL;
    if (yes->type->kind == TS_POINTER || no->type->kind == TS_POINTER)
        return choose_pointer(condition, yes, no);
    if (!is_same_number_type(yes->type, no->type)) {
        const ts_type *type = ts_common_type(yes, no);
        return choose(condition, convert(type, yes), convert(type, no));
    }
    return choose(condition, yes, no);
}

// Two pointers as numbers that can be compared and subtracted.
static const ts_node *address_beside(const ts_node *pointer, const ts_node *other) {
    ts_space own = space_of(pointer), others = space_of(other);
    const ts_node *address = convert(&ts_unsigned_long, pointer);
    if (own == others || pointer->type->kind != other->type->kind || is_constant(pointer) ||
        is_constant(other) || (!has_offsets(own) && !has_offsets(others)))
        return address;
    return ts_new_node((ts_node){TS_TO_OFFSET, &ts_unsigned_long, .operands = {address},
                                 .offset_space = has_offsets(own) ? own : others,
                                 .is_offset = has_offsets(own)});
}

static const ts_node *pointer_arithmetic(ts_operation operation, const ts_node *left,
                                         const ts_node *right) {
    if (left->type->kind == TS_FLOAT || right->type->kind == TS_FLOAT)
        return NULL;
    if (operation >= TS_EQUAL)
        return apply(operation, &ts_bool, address_beside(left, right), address_beside(right, left));
    if (operation == TS_ADD && left->type->kind != TS_POINTER)
        return pointer_arithmetic(operation, right, left);
    const ts_type *pointee = left->type->kind == TS_POINTER ? ts_pointee(left->type) : NULL;
    if (!pointee || !pointee->size || (operation != TS_ADD && operation != TS_SUBTRACT))
        return NULL;
    const ts_node *stride = ts_constant(&ts_long, pointee->size);
    if (right->type->kind != TS_POINTER)
        return apply(operation, left->type, left,
                     apply(TS_MULTIPLY, &ts_long, convert(&ts_long, right), stride));
    if (operation != TS_SUBTRACT)
        return NULL;
    const ts_node *bytes =
        apply(TS_SUBTRACT, &ts_long, address_beside(left, right), address_beside(right, left));
    return apply(TS_DIVIDE, &ts_long, bytes, stride);
}

const ts_node *ts_binary(ts_operation operation, const ts_node *left, const ts_node *right) {
    if (operation == TS_AND)
        return choose(left, truth_of(right), ts_constant(&ts_bool, false));
    if (operation == TS_OR)
        return choose(left, ts_constant(&ts_bool, true), truth_of(right));
    if (!(left = ts_scalar(left)) || !(right = ts_scalar(right)))
        return NULL;
    if (left->type->kind == TS_POINTER || right->type->kind == TS_POINTER)
        return pointer_arithmetic(operation, left, right);
    bool compares = operation >= TS_EQUAL;
    const ts_type *type = ts_common_type(left, right);
    if (type->kind == TS_FLOAT && !compares && operation > TS_DIVIDE)
        return NULL;
    if (operation == TS_SHIFT_LEFT || operation == TS_SHIFT_RIGHT) {
        type = ts_promoted_type(left);
        return apply(operation, type, convert(type, left), convert(&ts_unsigned, right));
    }
    return apply(operation, compares ? &ts_bool : type, convert(type, left), convert(type, right));
}

const ts_node *ts_unary(char sign, const ts_node *operand) {
    if (sign == '&')
        return ts_address_of(operand);
    if (sign == '*')
        return ts_dereference(operand);
    if (sign == '!')
        return apply(TS_EQUAL, &ts_bool, truth_of(operand), ts_constant(&ts_bool, false));
    if (!(operand = ts_scalar(operand)) || operand->type->kind == TS_POINTER)
        return sign == '+' ? operand : NULL;
    const ts_type *type = ts_promoted_type(operand);
    operand = convert(type, operand);
    if (sign == '+')
        return operand;
    // Subtracting from zero would not give -0.0.
    return ts_binary(sign == '-' ? TS_MULTIPLY : TS_BIT_XOR, operand,
                     convert(type, ts_constant(&ts_long, -1)));
}

const ts_node *ts_subscript(const ts_node *base, const ts_node *index) {
    if (!base || !index || !ts_is_integral(index->type))
        return base && index && ts_is_integral(base->type) ? ts_subscript(index, base) : NULL;
    if (base->type->kind != TS_ARRAY || base->is_place)
        return ts_dereference(ts_binary(TS_ADD, base, index));
    index = ts_cast(&ts_long, index);
    if (!ts_is_path(base))
        return apply(TS_ELEMENT, base->type->element, base, index);
    return ts_new_node((ts_node){TS_PATH_ELEMENT, base->type->element, .space = base->space,
                                 .operands = {base, index}, .leaf = base->leaf});
}

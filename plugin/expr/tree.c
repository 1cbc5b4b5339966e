#include "expr/tree.h"

#include "base/text.h"

const ts_type ts_bool = {.kind = TS_BOOL, .size = 1, .name = "bool"};
const ts_type ts_char = {.kind = TS_INT, .size = 1, .is_signed = true, .name = "char"};
const ts_type ts_int = {.kind = TS_INT, .size = 4, .is_signed = true, .name = "int"};
const ts_type ts_unsigned = {.kind = TS_INT, .size = 4, .name = "unsigned int"};
const ts_type ts_long = {.kind = TS_INT, .size = 8, .is_signed = true, .name = "long"};
const ts_type ts_unsigned_long = {.kind = TS_INT, .size = 8, .name = "unsigned long"};
const ts_type ts_float = {.kind = TS_FLOAT, .size = 4, .format = TS_F32, .name = "float"};
const ts_type ts_double = {.kind = TS_FLOAT, .size = 8, .format = TS_F64, .name = "double"};
const ts_type ts_half = {.kind = TS_FLOAT, .size = 2, .format = TS_F16, .name = "__half"};
const ts_type ts_bfloat16 = {
    .kind = TS_FLOAT, .size = 2, .format = TS_BF16, .name = "__nv_bfloat16"};
const ts_type ts_void = {.kind = TS_OPAQUE, .size = 1, .name = "void"};

const char *ts_untyped_text(const ts_type *type) {
    const char *name = type->untyped, *size = ts_plural(type->size, "byte");
    if (type->kind == TS_INT)
        return ts_format("The type of %s is not known, so it is read as a signed integer of %s. "
                         "Cast it to read it otherwise.",
                         name, size);
    static const char *const examples[] = {
        [1] = "char", [2] = "half", [4] = "float", [8] = "float *"};
    const char *example = type->size <= sizeof(uint64_t) ? examples[type->size] : NULL;
    if (example)
        return ts_format("The type of %s is not known. It has %s. Cast it, as in (%s)%s.", name,
                         size, example, name);
    return ts_format(
        "The type of %s is not known.%s Cast it, as in ((float *)&%s)[0], or use `tile "
        "array --type f32 %s`.",
        name, type->size ? ts_format(" It has %s.", size) : "", name, name);
}

const ts_type *ts_untyped_in(const ts_node *node) {
    const ts_type *found = node->type->untyped ? node->type : NULL;
    for (size_t index = 0; !found && index < TS_MAX_OPERANDS && node->operands[index]; index++)
        found = ts_untyped_in(node->operands[index]);
    return found;
}

ts_node *ts_new_node(ts_node node) {
    return ts_copy(ts_scratch, &node, sizeof node);
}

const ts_node *ts_constant(const ts_type *type, uint64_t bits) {
    return ts_new_node((ts_node){TS_CONSTANT, type, .constant = bits});
}

const ts_node *ts_builtin_node(ts_builtin builtin, uint32_t axis) {
    return ts_new_node((ts_node){TS_BUILTIN, &ts_unsigned, .builtin = builtin, .axis = axis});
}

ts_node *ts_retype(const ts_node *node, const ts_type *type) {
    ts_node *copy = ts_new_node(*node);
    copy->type = type;
    copy->is_place = false;
    copy->field_bits = 0;
    return copy;
}

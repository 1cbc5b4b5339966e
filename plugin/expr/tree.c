#include "expr/tree.h"

#include "base/memory.h"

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

#include "expr/kept_types.h"

#include "base/text.h"
#include "expr/places.h"

const ts_type *ts_keep_type(ts_arena *arena, const ts_type *type, uint32_t pointers) {
    static const ts_type unknown = {.kind = TS_OPAQUE, .space = TS_UNQUALIFIED, .name = "void"};
    if (!type)
        return NULL;
    ts_type *kept = ts_copy(arena, type, sizeof *type);
    kept->name = ts_keep(arena, type->name);
    kept->untyped = ts_keep(arena, type->untyped);
    kept->handle = 0;
    if (type->kind == TS_POINTER || type->kind == TS_REFERENCE)
        kept->element =
            (pointers ? ts_keep_type(arena, ts_pointee(type), pointers - 1) : NULL) ?: &unknown;
    else
        kept->element = ts_keep_type(arena, type->element, pointers);
    ts_field *fields = TS_NEW(arena, ts_field, type->field_count);
    for (size_t index = 0; index < type->field_count; index++) {
        fields[index] = type->fields[index];
        fields[index].name = ts_keep(arena, fields[index].name);
        fields[index].type = ts_keep_type(arena, fields[index].type, pointers);
    }
    kept->fields = fields;
    return kept;
}

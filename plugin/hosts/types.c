// Builds types from the host's descriptions.
#include "base/map.h"
#include "hosts/python.h"
#include "model/qualifiers.h"
#include "symbols/cubins.h"

TS_DEFINE_PART(ts_map, types_by_handle, ts_this_entry())

static ts_kind kind_named(const char *name) {
    static const char *const names[] = {
        [TS_BOOL] = "bool",           [TS_INT] = "int",         [TS_ENUM] = "enum",
        [TS_FLOAT] = "float",         [TS_POINTER] = "pointer", [TS_ARRAY] = "array",
        [TS_REFERENCE] = "reference", [TS_STRUCT] = "struct"};
    for (ts_kind kind = TS_BOOL; kind < TS_COUNT(names); kind++)
        if (ts_equal(name, names[kind]))
            return kind;
    return TS_OPAQUE;
}

static ts_error read_fields(PyObject *list, ts_type *type) {
    size_t count = PyList_Size(list);
    ts_field *fields = TS_NEW(ts_scratch, ts_field, count);
    for (size_t index = 0; index < count; index++) {
        ts_field *field = &fields[index];
        long handle;
        int is_base;
        TS_TRY(ts_unpack(PyList_GetItem(list, (Py_ssize_t)index), "O&lKIp", ts_from_str,
                         &field->name, &handle, &field->position, &field->bits, &is_base));
        field->is_base = is_base;
        if (type->kind == TS_STRUCT)
            TS_TRY(ts_type_of_handle(handle, &field->type));
        else // nvcc mangles the name of an enumerator that is in a scope.
            TS_TRY(ts_source_name(field->name, &field->name));
    }
    type->fields = fields;
    type->field_count = count;
    return NULL;
}

static ts_error describe(long handle, ts_type *type) {
    TS_ASK("type", "(l)", handle);
    const char *kind;
    int is_signed;
    long element;
    PyObject *fields;
    TS_TRY(ts_unpack(question.answer, "O&KpO&lO!", ts_from_str, &kind, &type->size, &is_signed,
                     ts_from_str, &type->name, &element, &PyList_Type, &fields));
    type->kind = kind_named(kind);
    type->is_signed = is_signed;
    type->handle = handle;
    if (type->kind == TS_ARRAY) {
        TS_TRY(ts_type_of_handle(element, &type->element));
        type->length = type->element->size ? type->size / type->element->size : 0;
    }
    TS_TRY(read_fields(fields, type));
    ts_interpret_name(type);
    return NULL;
}

ts_error ts_type_of_handle(long handle, const ts_type **type) {
    ts_type **known = (ts_type **)ts_map_at(ts_scratch, types_by_handle(), &handle, sizeof handle);
    if (!*known) {
        ts_type *described = TS_NEW(ts_scratch, ts_type, 1);
        TS_TRY(describe(handle, described));
        *known = described;
    }
    *type = *known;
    return NULL;
}

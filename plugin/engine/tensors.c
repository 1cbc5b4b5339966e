#include "engine/tensors.h"

#include "expr/places.h"
#include "model/qualifiers.h"
#include "model/value.h"
#include "tilescope/session.h"

#include <string.h>

bool ts_is_tensor(const ts_type *type) {
    return type && type->kind == TS_STRUCT && type->field_count == 1 &&
           ts_equal(type->fields->name, "rep_") && strstr(type->name, "Tensor<");
}

typedef struct {
    const ts_template_name *engine, *layout;
} tensor_names;

TS_DEFINE_PART(ts_map, names_by_type, ts_this_entry())

// nvcc writes typedefs' names into a type's name, as in `Layout<tuple<_4, _8>, type>`. But it names
// a base class by its mangled type, and that of `rep_` ends with the layout and the engine.
static ts_error read_names(const ts_type *type, tensor_names *names) {
    static const char BASE[] = "__b_", DEMANGLED[] = "typeinfo name for ";
    const ts_type *pair = type->fields->type;
    const char *base = pair->field_count ? pair->fields->name : "", *text = ts_bare_name(type);
    bool is_nvccs = ts_starts_with(base, BASE);
    if (is_nvccs)
        TS_TRY(ts_symbols->demangle(ts_format("_ZTS%s", base + strlen(BASE)), &text));
    ts_template_name tree;
    if ((is_nvccs && !ts_starts_with(text, DEMANGLED)) || !ts_parse_template_name(text, &tree) ||
        tree.arguments.count < 2)
        return ts_fail(TS_ERROR_UNSUPPORTED, "its type's name cannot be read");
    const ts_template_name *last = &tree.arguments.items[tree.arguments.count - 1];
    *names = is_nvccs ? (tensor_names){last, last - 1} : (tensor_names){last - 1, last};
    return NULL;
}

static ts_error names_of(const ts_type *type, const tensor_names **names) {
    const char *base = type->fields->type->field_count ? type->fields->type->fields->name : "";
    const char *key = ts_starts_with(base, "__b_") ? base : type->name;
    void **known = ts_map_at(ts_scratch, names_by_type(), key, strlen(key));
    if (!*known) {
        tensor_names found;
        TS_TRY(read_names(type, &found));
        *known = ts_copy(ts_scratch, &found, sizeof found);
    }
    *names = *known;
    return NULL;
}

// CUTLASS wraps its numbers in structs of their bits.
static ts_element cutlass_number(const ts_template_name *element) {
    static const char *const FORMATS[][2] = {{"half_t", "half"},       {"bfloat16_t", "bf16"},
                                             {"tfloat32_t", "f32"},    {"float_e4m3_t", "e4m3"},
                                             {"float_e5m2_t", "e5m2"}, {"float_ue8m0_t", "e8m0"},
                                             {"float_e2m1_t", "e2m1"}};
    const char *name = strstr(element->name, "cutlass::");
    name = name ? name + strlen("cutlass::") : "";
    name = ts_substring(ts_scratch, name, strcspn(name, " *"));
    for (size_t index = 0; index < TS_COUNT(FORMATS); index++)
        if (ts_equal(name, FORMATS[index][0]))
            return ts_number_type(FORMATS[index][1]);
    int64_t bits, is_signed;
    bool is_integer = ts_equal(name, "integer_subbyte") && element->arguments.count == 2 &&
                      ts_template_number(&element->arguments.items[0], &bits) &&
                      ts_template_number(&element->arguments.items[1], &is_signed);
    return is_integer ? ts_number_type(ts_format("%c%ld", is_signed ? 'i' : 'u', bits))
                      : (ts_element){0};
}

static ts_error find_element(const ts_tensor *tensor, const ts_type *stored, ts_element *element) {
    *element = cutlass_number(tensor->element);
    // A plain pointer gives each narrow number a byte of its own.
    if (element->type && !tensor->is_packed)
        element->bits = 8 * element->type->size;
    // What else is packed into plain bytes is a narrow number that Tilescope cannot decode.
    bool is_unknown =
        tensor->is_packed && stored->kind == TS_INT && strstr(tensor->element->name, "::");
    if (!element->type && !is_unknown && stored->kind != TS_OPAQUE)
        *element = (ts_element){stored, 8 * stored->size};
    return element->bits ? NULL
                         : ts_fail(TS_ERROR_UNSUPPORTED, "its elements of type %s are not known",
                                   tensor->element->name);
}

ts_error ts_enter_tensor(ts_source *source) {
    const tensor_names *names;
    ts_tensor *tensor = TS_NEW(ts_scratch, ts_tensor, 1);
    TS_TRY(names_of(source->type, &names));
    uint8_t *bytes = ts_alloc(ts_scratch, TS_MAX(source->type->size, 1), 1);
    TS_TRY(ts_read_elements(source, 0, bytes, source->type->size, &source->missing));
    if (source->missing)
        return NULL;
    ts_error error = ts_decode_tensor(names->engine, names->layout, source->type, bytes, tensor);
    if (error && error->kind != TS_ERROR_UNSUPPORTED) {
        source->missing = ts_format("an empty or unconstructed tensor: %s", error->message);
        return NULL;
    }
    TS_TRY(error);
    const ts_type *stored = ts_pointee(tensor->storage);
    if (!stored)
        return ts_take_pointee_failure();
    TS_TRY(find_element(tensor, stored, &source->element));
    source->is_tf32 = strstr(tensor->element->name, "cutlass::tfloat32_t");
    source->tensor = tensor;
    source->type = source->element.type;
    source->is_object = false;
    if (tensor->storage->kind == TS_ARRAY) {
        source->held = source->held ? source->held + tensor->start : NULL;
        source->address += tensor->start;
    } else {
        source->held = NULL;
        source->address = tensor->start;
        source->space = stored->space;
    }
    return NULL;
}

ts_error ts_explain_tensor(const char *expression, ts_error error) {
    if (!ts_has_kind(error, TS_ERROR_UNSUPPORTED))
        return error;
    return ts_errorf("The tensor \"%s\" has no matrix to show: %s. Use `print`, or give a pointer "
                     "with --shape.",
                     ts_excerpt(expression), error->message);
}

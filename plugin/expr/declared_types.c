// A __device__ variable has a shadow on the host, with its type. A __shared__ one in a function has
// only its declaration in the source, whose names are resolved from the kernel's template
// arguments, the file's constants, and the host's types. A type counts only if it has the size that
// the code gives the variable.
#include "expr/declared_types.h"

#include "expr/declarations.h"
#include "expr/parsing.h"
#include "expr/places.h"
#include "model/numbers.h"
#include "model/symbol_names.h"
#include "model/value.h"

#include <string.h>

enum { MOST_CONSTANTS_READ = 64 };

typedef struct {
    ts_scope names;
    const ts_kernel_source *kernel;
    ts_definition definition; // Empty for a variable outside the kernel.
    uint32_t constants_read;
} source_scope;

static const ts_error_info UNKNOWN = {TS_ERROR_NOT_FOUND, "The source does not tell."};

static ts_error is_local(ts_scope *scope, const char *name, bool *answer) {
    *answer = false;
    return (void)scope, (void)name, NULL;
}

// Empty for a parameter whose argument is not known, and NULL for any other name.
static const char *template_argument(const source_scope *scope, const char *name) {
    ts_strings parameters = scope->definition.template_parameters;
    ts_strings arguments = ts_signature_arguments(scope->kernel->signature);
    for (size_t index = 0; index < parameters.count; index++)
        if (ts_equal(ts_declared_name(parameters.items[index], &(const char *){0}), name))
            return arguments.count == parameters.count ? arguments.items[index] : "";
    return NULL;
}

static ts_error value_named(ts_scope *names, const char *name, const ts_node **node) {
    source_scope *scope = (source_scope *)names;
    const char *text = template_argument(scope, name)
                           ?: ts_constant_in(scope->definition.body ?: "", name)
                                  ?: ts_constant_in(scope->kernel->source, name);
    if (!text || ++scope->constants_read > MOST_CONSTANTS_READ || ts_check_expression(text))
        return &UNKNOWN;
    ts_error error = ts_parse_expression(text, names, node);
    return error ? ts_only_interruption(error) ?: &UNKNOWN : NULL;
}

static ts_error take_whole_type(ts_scope *scope, const char *text, const ts_type **type) {
    ts_parser parser = {.cursor = text, .scope = scope};
    ts_advance(&parser);
    *type = ts_take_type(&parser);
    if (parser.token.kind || (*type && ((*type)->kind == TS_OPAQUE || !(*type)->size)))
        *type = NULL;
    return ts_only_interruption(parser.error);
}

static ts_error type_named(ts_scope *names, const char *name, const ts_type **type) {
    const source_scope *scope = (source_scope *)names;
    const char *argument = template_argument(scope, name);
    *type = NULL;
    if (argument) {
        source_scope outside = {scope->names, scope->kernel, {0}, scope->constants_read};
        TS_TRY(take_whole_type(&outside.names, argument, type));
    } else if (scope->kernel->stub && !ts_defines_type(scope->definition.body ?: "", name)) {
        ts_viewpoint stub = {.pc = scope->kernel->stub};
        TS_TRY(ts_only_interruption(ts_symbols->find_type(stub, name, type)));
    }
    return *type ? NULL : &UNKNOWN;
}

// 0 when it cannot be worked out.
static ts_error find_extent(source_scope *scope, const char *text, uint64_t *extent) {
    const ts_node *node = NULL;
    scope->constants_read = 0;
    ts_error error = ts_check_expression(text) ?: ts_parse_expression(text, &scope->names, &node);
    bool is_number =
        !error && node->operation == TS_CONSTANT && !node->is_place && ts_is_integral(node->type);
    *extent = is_number ? node->constant : 0;
    return ts_only_interruption(error);
}

static const ts_type *open_array(const ts_type *element) {
    ts_type type = {TS_ARRAY, .space = element->space, .name = ts_format("%s []", element->name),
                    .element = element};
    return ts_copy(ts_scratch, &type, sizeof type);
}

// The size gives the first extent. If a later one is unknown, the array has only one axis.
static ts_error make_array(source_scope *scope, ts_strings extents, uint64_t size,
                           const ts_type **type) {
    const ts_type *element = *type, *row = element;
    uint64_t extent = 0;
    for (size_t axis = extents.count; row && --axis;) {
        TS_TRY(find_extent(scope, extents.items[axis], &extent));
        row = ts_array_type(row, extent);
    }
    TS_TRY(find_extent(scope, extents.items[0], &extent));
    bool is_contradicted = row && extent && extent * row->size != size;
    row = row ?: element;
    *type = !size                                 ? open_array(row)
            : size % row->size || is_contradicted ? NULL
                                                  : ts_array_type(row, size / row->size);
    return NULL;
}

static ts_error type_in_source(const ts_kernel_source *kernel, const ts_bare_variable *variable,
                               const ts_type **type) {
    const char *name = ts_unqualified(ts_variable_name(variable->symbol));
    source_scope scope = {{is_local, value_named, type_named}, kernel};
    bool is_own = ts_is_declared_in(variable->symbol, kernel->symbol);
    ts_declaration found = {0};
    if (is_own || !variable->size) {
        scope.definition = ts_find_definition(kernel->source, kernel->line, kernel->signature);
        found = ts_device_declaration(scope.definition.body ?: "", name);
    }
    if (!found.type && !is_own) {
        scope.definition = (ts_definition){0};
        found = ts_device_declaration(kernel->source, name);
    }
    if (found.type)
        TS_TRY(take_whole_type(&scope.names, found.type, type));
    return *type && found.extents.count ? make_array(&scope, found.extents, variable->size, type)
                                        : NULL;
}

static ts_error type_of_shadow(uint64_t pc, const char *name, const ts_type **type) {
    ts_viewpoint stub = {.pc = pc};
    ts_variable shadow = {0};
    bool is_stubs_own = false;
    TS_TRY(ts_only_interruption(ts_symbols->is_local(stub, name, &is_stubs_own)));
    if (!is_stubs_own)
        TS_TRY(ts_only_interruption(ts_symbols->variable(stub, name, false, &shadow)));
    *type = shadow.type && shadow.type->kind != TS_OPAQUE ? shadow.type : NULL;
    return NULL;
}

const ts_type *ts_type_in_ptx(const char *name, uint64_t size, const char *scalar) {
    bool is_number = scalar && strchr("suf", *scalar) && size <= sizeof(uint64_t);
    if (is_number && *scalar == 'f' && size >= sizeof(float))
        return size == sizeof(float) ? &ts_float : &ts_double;
    bool is_integer = is_number && *scalar != 'f';
    ts_type type = {
        is_integer ? TS_INT : TS_STRUCT, size,           is_integer, .space = TS_UNQUALIFIED,
        .name = "unknown type",          .untyped = name};
    return ts_copy(ts_scratch, &type, sizeof type);
}

ts_error ts_declared_type(const ts_kernel_source *kernel, const ts_bare_variable *variable,
                          const ts_type **type) {
    const char *name = ts_variable_name(variable->symbol);
    *type = NULL;
    if (variable->has_shadow && kernel->stub && variable->size)
        TS_TRY(type_of_shadow(kernel->stub, name, type));
    if (!*type || (*type)->size != variable->size) {
        *type = NULL;
        TS_TRY(type_in_source(kernel, variable, type));
    }
    if (!*type || (*type)->size != variable->size)
        *type = ts_type_in_ptx(ts_unqualified(name), variable->size, variable->scalar);
    return ts_only_interruption(ts_take_pointee_failure());
}

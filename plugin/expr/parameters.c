// Optimised device code has no variables, and nvcc calls the parameters of the host's launch stub
// __cuda_0 and on, unless the kernel is a template. So names come from the kernel's definition in
// its source file, or else from the stub. A type comes from the stub's debug information, or else
// from the mangled name, the source, or the PTX.
#include "expr/parameters.h"

#include "base/map.h"
#include "base/system.h"
#include "code/kernels.h"
#include "expr/declarations.h"
#include "expr/places.h"
#include "model/names.h"
#include "model/symbol_names.h"
#include "modules/modules.h"
#include "ptx/embedded.h"
#include "symbols/cubins.h"
#include "tilescope/session.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t size, address;
    const char *name, *declared_type; // NULL without the source.
    const ts_type *type;
} parameter;

struct ts_kernel_parameters {
    const char *symbol, *signature;
    bool is_optimised, has_stub, has_names;
    const cuda_function *loaded; // NULL for PTX.
    ts_frame definition, stub;
    TS_LIST(parameter) parameters;
};

typedef struct {
    ts_map in_ptx, loaded;
    ts_map sources; // By path.
} known_kernels;

TS_DEFINE_PART(known_kernels, known, ts_this_entry())
// The parameters' types in PTX. A gate may have seen PTX that the loaded cubin does not hold.
TS_DEFINE_PART(ts_map, ptx_types, &ts_this_session()->process)

static const char POINTER[] = "ptr", BYTES[] = "b8";

static const char **ptx_type_of(const ts_kernel_parameters *kernel, size_t index) {
    const char *key = ts_format("%s %zu of %zu", kernel->symbol, index, kernel->parameters.count);
    return (const char **)ts_map_at(&ts_this_session()->process.memory, ptx_types(), key,
                                    strlen(key));
}

static void note_ptx_types(const ts_kernel_parameters *kernel, const ts_ptx_function *in_ptx) {
    for (size_t index = 0; index < kernel->parameters.count; index++) {
        bool is_declared = in_ptx && in_ptx->parameters.count == kernel->parameters.count;
        const ts_ptx_variable *declared = is_declared ? &in_ptx->parameters.items[index] : NULL;
        const char *type = !declared || declared->elements != 1 ? BYTES
                           : declared->is_pointer               ? POINTER
                                                                : declared->type;
        const char **noted = ptx_type_of(kernel, index);
        if (!ts_equal(*noted, type))
            *noted = ts_keep(&ts_this_session()->process.memory, type);
    }
}

static ts_frame definition_in_ptx(const ts_ptx_module *module, const ts_ptx_function *kernel) {
    TS_EACH (statement, kernel->statements)
        if (statement->location.line)
            TS_EACH (file, module->files)
                if (file->number == statement->location.file)
                    return (ts_frame){.file = file->path, statement->location.line};
    return (ts_frame){0};
}

ts_kernel_parameters *ts_parameters_in_ptx(const ts_ptx_module *module,
                                           const ts_ptx_function *kernel) {
    void **found = ts_map_at(ts_scratch, &known()->in_ptx, (const void *)&kernel, sizeof(void *));
    if (*found)
        return *found;
    ts_kernel_parameters *made = TS_NEW(ts_scratch, ts_kernel_parameters, 1);
    *made = (ts_kernel_parameters){kernel->name, .is_optimised = !module->is_debug,
                                   .definition = definition_in_ptx(module, kernel)};
    TS_EACH (each, kernel->parameters)
        TS_PUSH(ts_scratch, made->parameters)->size = each->elements * ts_ptx_type_size(each->type);
    note_ptx_types(made, kernel);
    return *found = made;
}

static ts_error find_stub(ts_kernel_parameters *kernel) {
    ts_frames places = {0};
    if (!kernel->has_stub)
        TS_TRY(ts_only_interruption(ts_symbols->decode(kernel->symbol, &places)));
    TS_EACH (place, places) {
        const cuda_function *on_device = NULL;
        TS_TRY(ts_only_interruption(cuda_find_function(place->pc, &on_device)));
        if (!on_device && (!kernel->stub.pc || ts_equal(place->function, kernel->symbol)))
            kernel->stub = *place;
    }
    kernel->has_stub = true;
    return NULL;
}

ts_error ts_launch_stub(ts_kernel_parameters *kernel, uint64_t *pc) {
    TS_TRY(find_stub(kernel));
    *pc = kernel->stub.pc;
    return NULL;
}

ts_error ts_source_file_text(const char *file, const char **source) {
    const char **text = (const char **)ts_map_at(ts_scratch, &known()->sources, file, strlen(file));
    const char *path = file;
    if (!*text && ts_read_text_file(file, text)) {
        TS_TRY(ts_only_interruption(ts_symbols->source_path(file, &path)));
        if (!path || ts_read_text_file(path, text))
            *text = "";
    }
    *source = *text;
    return NULL;
}

static ts_error find_source(ts_kernel_parameters *kernel, ts_kernel_source *source) {
    if (!kernel->signature)
        TS_TRY(ts_source_name(kernel->symbol, &kernel->signature));
    if (!kernel->definition.file)
        TS_TRY(find_stub(kernel));
    ts_frame place = kernel->definition.file ? kernel->definition : kernel->stub;
    *source = (ts_kernel_source){kernel->symbol, kernel->signature, "", place.line};
    return place.file ? ts_source_file_text(place.file, &source->source) : NULL;
}

ts_error ts_source_of_kernel(ts_kernel_parameters *kernel, ts_kernel_source *source) {
    TS_TRY(find_source(kernel, source));
    return ts_launch_stub(kernel, &source->stub);
}

static ts_error find_names_on_host(ts_kernel_parameters *kernel) {
    ts_paths names = {0};
    TS_TRY(find_stub(kernel));
    ts_frames inlined = {0};
    if (ts_symbols->parameters && kernel->stub.pc)
        TS_TRY(ts_only_interruption(ts_symbols->describe(kernel->stub.pc, &inlined)));
    // The stub may have been inlined into its caller.
    if (inlined.count &&
        ts_names_function(ts_plain_name(kernel->symbol), inlined.items[inlined.count - 1].function))
        TS_TRY(ts_only_interruption(ts_symbols->parameters(kernel->stub.pc, &names)));
    for (size_t index = 0; names.count == kernel->parameters.count && index < names.count; index++)
        if (!ts_starts_with(names.items[index], "__cuda_"))
            kernel->parameters.items[index].name = names.items[index];
    return NULL;
}

static ts_error find_names(ts_kernel_parameters *kernel) {
    ts_kernel_source source;
    if (kernel->has_names)
        return NULL;
    TS_TRY(find_source(kernel, &source));
    ts_strings declarations =
        ts_find_definition(source.source, source.line, kernel->signature).parameters;
    for (size_t index = 0;
         declarations.count == kernel->parameters.count && index < declarations.count; index++) {
        parameter *each = &kernel->parameters.items[index];
        each->name = ts_declared_name(declarations.items[index], &each->declared_type);
    }
    if (declarations.count != kernel->parameters.count)
        TS_TRY(find_names_on_host(kernel));
    kernel->has_names = true;
    return NULL;
}

// The stub may be inlined into a wrapper, and pass a struct on by reference.
static ts_error type_in_stub(ts_kernel_parameters *kernel, size_t index, const ts_type **type) {
    const char *names[] = {ts_format("__cuda_%zu", index), ts_format("__par%zu", index),
                           kernel->parameters.items[index].name};
    TS_TRY(find_stub(kernel));
    ts_viewpoint stub = {.pc = kernel->stub.pc};
    for (size_t each = 0; stub.pc && !*type && each < TS_COUNT(names) && names[each]; each++) {
        bool is_local = false;
        ts_variable variable = {0};
        TS_TRY(ts_only_interruption(ts_symbols->is_local(stub, names[each], &is_local)));
        if (is_local)
            TS_TRY(ts_only_interruption(ts_symbols->variable(stub, names[each], false, &variable)));
        *type = variable.type && variable.type->kind == TS_REFERENCE ? ts_pointee(variable.type)
                                                                     : variable.type;
    }
    return ts_only_interruption(ts_take_pointee_failure());
}

ts_error ts_parameter_names(ts_kernel_parameters *kernel, ts_strings *names) {
    if (kernel->is_optimised)
        TS_TRY(find_names(kernel));
    for (size_t index = 0; index < kernel->parameters.count; index++)
        *TS_PUSH(ts_scratch, *names) =
            (kernel->is_optimised ? kernel->parameters.items[index].name : NULL)
                ?: ts_format("$arg%zu", index);
    return NULL;
}

static const ts_type *type_in_ptx(const ts_kernel_parameters *kernel, size_t index) {
    if (!*ptx_type_of(kernel, index)) {
        ts_arena *arena = ts_arena_child(ts_scratch);
        note_ptx_types(kernel, cuda_kernel_in_ptx(arena, kernel->loaded, &(ts_ptx_module){0},
                                                  &(const cuda_named_section *){0}));
        ts_arena_clear(arena);
    }
    const parameter *own = &kernel->parameters.items[index];
    const char *type = *ptx_type_of(kernel, index);
    if (ts_equal(type, POINTER) && own->size == sizeof(void *))
        return ts_spelled_type("void *");
    return ts_type_in_ptx(own->name ?: ts_format("$arg%zu", index), own->size, type);
}

static ts_error find_type(ts_kernel_parameters *kernel, size_t index) {
    parameter *own = &kernel->parameters.items[index];
    const ts_type *candidates[3] = {0};
    TS_TRY(type_in_stub(kernel, index, &candidates[0]));
    ts_strings mangled = ts_signature_parameters(kernel->signature);
    if (mangled.count == kernel->parameters.count)
        candidates[1] = ts_spelled_type(mangled.items[index]);
    if (own->declared_type)
        candidates[2] = ts_spelled_type(own->declared_type);
    const ts_type *type = NULL;
    for (size_t each = 0; !type && each < TS_COUNT(candidates); each++) // NOLINT(bugprone-sizeof-*)
        if (candidates[each] && candidates[each]->size == own->size &&
            candidates[each]->kind != TS_OPAQUE)
            type = candidates[each];
    own->type = type ?: type_in_ptx(kernel, index);
    return NULL;
}

// SIZE_MAX for a name of any other form.
static size_t argument_number(const char *name) {
    if (!ts_starts_with(name, "$arg") || !isdigit((unsigned char)name[strlen("$arg")]))
        return SIZE_MAX;
    char *end;
    size_t number = strtoul(name + strlen("$arg"), &end, 10);
    return *end ? SIZE_MAX : number;
}

ts_error ts_find_parameter(ts_kernel_parameters *kernel, const char *name, size_t *index,
                           const ts_type **type) {
    static const ts_error_info none = {TS_ERROR_NOT_FOUND, "The kernel has no such parameter."};
    *index = argument_number(name);
    if (*index >= kernel->parameters.count && (*name == '$' || !kernel->is_optimised))
        return &none;
    TS_TRY(find_names(kernel));
    TS_EACH (each, kernel->parameters)
        if (ts_equal(each->name, name))
            *index = each - kernel->parameters.items;
    if (*index >= kernel->parameters.count)
        return &none;
    if (type && !kernel->parameters.items[*index].type)
        TS_TRY(find_type(kernel, *index));
    if (type)
        *type = kernel->parameters.items[*index].type;
    return NULL;
}

// A gate at the kernel's start may have no line.
static ts_error find_definition(const cuda_function *function, ts_frame *definition) {
    enum { INSTRUCTION_SIZE = 16, MOST_TRIED = 64 };
    uint64_t end = TS_MIN(function->end, function->start + (uint64_t)MOST_TRIED * INSTRUCTION_SIZE);
    for (uint64_t pc = function->start; !definition->file && pc < end; pc += INSTRUCTION_SIZE) {
        ts_frames frames = {0};
        TS_TRY(ts_only_interruption(ts_cubin_symbols.describe(pc, &frames)));
        if (frames.count && frames.items[frames.count - 1].line)
            *definition = frames.items[frames.count - 1];
    }
    return NULL;
}

static ts_error describe_loaded(uint64_t pc, ts_kernel_parameters *kernel) {
    const cuda_function *function = NULL;
    TS_TRY(ts_only_interruption(cuda_find_function(pc, &function)));
    if (!function || !function->is_kernel)
        return NULL;
    const cuda_kernel *launched =
        cuda_kernel_named(cuda_kernels_of(ts_scratch, function->module), function->symbol);
    if (!launched)
        return NULL;
    *kernel = (ts_kernel_parameters){launched->symbol, .loaded = function,
                                     .is_optimised = cuda_is_optimised(function->module)};
    TS_EACH (each, launched->parameters)
        *TS_PUSH(ts_scratch, kernel->parameters) =
            (parameter){each->size, launched->parameter_base + each->offset};
    return find_definition(function, &kernel->definition);
}

ts_error ts_loaded_kernel(uint64_t pc, ts_kernel_parameters **kernel) {
    void **found = ts_map_at(ts_scratch, &known()->loaded, &pc, sizeof pc);
    if (!*found) {
        ts_kernel_parameters *made = TS_NEW(ts_scratch, ts_kernel_parameters, 1);
        if (pc && ts_symbols->code_file)
            TS_TRY(describe_loaded(pc, made));
        *found = made;
    }
    *kernel = *found;
    return NULL;
}

bool ts_is_loaded_kernel(const ts_kernel_parameters *kernel) {
    return kernel->loaded;
}

bool ts_is_optimised_kernel(const ts_kernel_parameters *kernel) {
    return kernel->is_optimised;
}

ts_error ts_loaded_parameter(uint64_t pc, const char *name, const ts_node **node) {
    ts_kernel_parameters *kernel;
    *node = NULL;
    TS_TRY(ts_loaded_kernel(pc, &kernel));
    size_t index;
    const ts_type *type;
    ts_error error = ts_find_parameter(kernel, name, &index, &type);
    if (!error)
        *node = ts_dereference(ts_constant(ts_pointer_type(type, TS_PARAMETER),
                                           kernel->parameters.items[index].address));
    return ts_except(error, TS_ERROR_NOT_FOUND);
}

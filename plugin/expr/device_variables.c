#include "expr/device_variables.h"

#include "expr/places.h"
#include "model/symbol_names.h"
#include "modules/modules.h"
#include "modules/shared_variables.h"
#include "tilescope/session.h"

#include <string.h>

static ts_error find_kernel(uint64_t pc, const cuda_function **kernel) {
    *kernel = NULL;
    if (pc && ts_symbols->code_file)
        TS_TRY(ts_only_interruption(cuda_find_function(pc, kernel)));
    if (*kernel && !(*kernel)->is_kernel)
        *kernel = NULL;
    return NULL;
}

typedef struct {
    ts_bare_variable bare;
    ts_space space;
    uint64_t address;
    bool is_placed, is_constant;
    const ts_ptx_variable *declared; // Only for a gate.
} candidate;

typedef TS_LIST(candidate) candidates;

// The kernel's own hide the others, and after them the one whose whole name was given.
static candidates nearest(candidates all, const char *name, const char *kernel) {
    candidates own = {0}, exact = {0};
    TS_EACH (each, all)
        if (ts_is_declared_in(each->bare.symbol, kernel))
            *TS_PUSH(ts_scratch, own) = *each;
        else if (ts_equal(ts_variable_name(each->bare.symbol), name))
            *TS_PUSH(ts_scratch, exact) = *each;
    return own.count ? own : exact.count ? exact : all;
}

static candidates loaded_namesakes(const cuda_function *kernel, const char *name) {
    candidates all = {0};
    cuda_shared_variables shared = cuda_shared_of(kernel);
    TS_EACH (each, shared)
        if (ts_names_variable(name, each->symbol))
            *TS_PUSH(ts_scratch, all) =
                (candidate){{ts_keep(ts_scratch, each->symbol), each->size, each->scalar},
                            TS_SHARED,
                            each->offset,
                            each->is_placed};
    TS_EACH (each, kernel->module->variables)
        if (!each->is_shared && ts_names_variable(name, each->symbol))
            *TS_PUSH(ts_scratch, all) = (candidate){
                {ts_keep(ts_scratch, each->symbol), each->size,
                 .has_shadow = !each->is_managed && !ts_starts_with(each->symbol, "_ZZ")},
                TS_GLOBAL,
                each->address,
                each->address != 0,
                each->is_constant};
    return nearest(all, name, kernel->symbol);
}

static ts_error refuse_namesakes(const char *name, candidates found) {
    ts_text symbols = {0};
    TS_EACH (each, found)
        ts_addf(&symbols, "%s%s", symbols.length ? ", " : "", each->bare.symbol);
    return ts_errorf("%zu variables are called %s. Add the function, as in f::%s, or give one of "
                     "their symbols: %s.",
                     found.count, name, name, ts_string(&symbols));
}

ts_error ts_loaded_variable(uint64_t pc, const char *name, const ts_node **node) {
    const cuda_function *kernel;
    *node = NULL;
    if (*name == '$' || *name == '"')
        return NULL;
    TS_TRY(find_kernel(pc, &kernel));
    candidates found = kernel ? loaded_namesakes(kernel, name) : (candidates){0};
    if (found.count != 1)
        return found.count ? refuse_namesakes(name, found) : NULL;
    candidate *only = found.items;
    if (!only->is_placed)
        return ts_fail(TS_ERROR_UNREADABLE, "location unknown");
    ts_kernel_parameters *described;
    ts_kernel_source source;
    const ts_type *type;
    TS_TRY(ts_loaded_kernel(pc, &described));
    TS_TRY(ts_source_of_kernel(described, &source));
    TS_TRY(ts_declared_type(&source, &only->bare, &type));
    if (only->is_constant) {
        ts_type *qualified = ts_copy(ts_scratch, type, sizeof *type);
        qualified->name = ts_format("@constant %s", type->name);
        type = qualified;
    }
    *node = ts_dereference(ts_constant(ts_pointer_type(type, only->space), only->address));
    return NULL;
}

bool ts_has_symbol(uint64_t pc, const char *symbol) {
    const cuda_function *kernel = pc && ts_symbols->code_file ? cuda_function_at(pc) : NULL;
    return kernel && cuda_variable_named(kernel->module, symbol);
}

ts_error ts_shared_names(uint64_t pc, ts_strings *names) {
    const cuda_function *kernel;
    TS_TRY(find_kernel(pc, &kernel));
    cuda_shared_variables shared = kernel ? cuda_shared_of(kernel) : (cuda_shared_variables){0};
    TS_EACH (each, shared) {
        const char *whole = ts_variable_name(each->symbol);
        const char *forms[] = {ts_unqualified(whole), whole, each->symbol};
        for (size_t index = 0; index < TS_COUNT(forms); index++) {
            candidates found = loaded_namesakes(kernel, forms[index]);
            if (found.count == 1 && ts_equal(found.items->bare.symbol, each->symbol)) {
                *TS_PUSH(ts_scratch, *names) = ts_keep(ts_scratch, forms[index]);
                break;
            }
        }
    }
    return NULL;
}

static void add_declared(ts_ptx_variables variables, const char *name, candidates *all) {
    TS_EACH (each, variables) {
        bool is_shared = ts_equal(each->space, "shared");
        if ((!is_shared && !ts_equal(each->space, "global") && !ts_equal(each->space, "const")) ||
            !ts_names_variable(name, each->name))
            continue;
        uint64_t size = ts_ptx_variable_size(each);
        bool is_scalar = is_shared && each->elements == 1 && !each->vector;
        *TS_PUSH(ts_scratch, *all) = (candidate){{each->name, size, is_scalar ? each->type : NULL,
                                                  !is_shared && !ts_starts_with(each->name, "_ZZ")},
                                                 .declared = each};
    }
}

ts_error ts_variable_in_ptx(const ts_ptx_module *module, const ts_ptx_function *function,
                            const char *name, const ts_ptx_variable **declared,
                            const ts_type **type) {
    candidates all = {0};
    add_declared(module->variables, name, &all);
    TS_EACH (each, module->functions)
        if (each == function || !each->is_kernel)
            TS_EACH (statement, each->statements)
                add_declared(statement->variables, name, &all);
    candidates found = nearest(all, name, function->name);
    if (!found.count)
        return ts_fail(TS_ERROR_NOT_FOUND, "The module has no such variable.");
    // A stop knows only those shared variables that the kernel uses.
    bool is_certain =
        all.count == 1 ||
        (found.count == 1 && ts_is_declared_in(found.items->bare.symbol, function->name));
    *declared = found.items->declared;
    if (!function->is_kernel || !is_certain || (*declared)->is_managed ||
        ((*declared)->is_extern && !ts_equal((*declared)->space, "shared")))
        return ts_fail(TS_ERROR_UNSUPPORTED, "Only a stop can tell what it is.");
    ts_kernel_source source;
    TS_TRY(ts_source_of_kernel(ts_parameters_in_ptx(module, function), &source));
    return ts_declared_type(&source, &found.items->bare, type);
}

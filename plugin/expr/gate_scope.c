#include "expr/gate_scope.h"

#include "expr/device_variables.h"
#include "expr/lexer.h"
#include "expr/parameters.h"
#include "expr/places.h"
#include "model/names.h"
#include "model/value.h"
#include "ptx/debug_types.h"
#include "symbols/cubins.h"
#include "tilescope/session.h"

static const ts_error_info UNKNOWN = {TS_ERROR_UNSUPPORTED, "Only a stop can tell what it is."};
static const ts_error_info ABSENT = {TS_ERROR_NOT_FOUND, "It is not in scope."};

// What a name that is not the device's own turns out to be.
typedef struct {
    const ts_node *constant;
    bool is_only_elsewhere; // It is a variable of other code in the module, and nothing else.
} outside_name;

typedef struct {
    ts_debug_info *info;
    ts_map outside_names;
    ts_map signatures; // By symbol.
    ts_map mentions;   // By function: the names in its operands.
} module_notes;

TS_DEFINE_PART(ts_map, notes_by_module, ts_this_entry())

static module_notes *notes_of(const ts_ptx_module *module) {
    // A module may be a variable that its owner uses again, but its functions last.
    void **known = ts_map_at(ts_scratch, notes_by_module(), (const void *)&module->functions.items,
                             sizeof(void *));
    if (!*known)
        *known = ts_copy(ts_scratch, &(module_notes){ts_read_debug_info(ts_scratch, module)},
                         sizeof(module_notes));
    return *known;
}

static void **named(ts_map *map, const char *name) {
    return ts_map_at(ts_scratch, map, name, strlen(name));
}

static ts_debug_node *local_named(const ts_gate_scope *scope, const char *name, bool is_type) {
    return scope->frame.function ? ts_find_local(scope->debug.info, scope->frame, name, is_type)
                                 : NULL;
}

static bool is_local_anywhere(const ts_gate_scope *scope, const char *name) {
    ts_debug_info *info = scope->debug.info;
    return info && ts_debug_find(info, &info->local_names, name);
}

static bool is_frame_unknown(const ts_gate_scope *scope) {
    return scope->may_be_in_caller || scope->is_outside_wanted ||
           (scope->place->module->is_debug && (scope->is_early || !scope->frame.function));
}

static ts_error is_local(ts_scope *names, const char *name, bool *answer) {
    const ts_gate_scope *scope = (ts_gate_scope *)names;
    *answer = is_frame_unknown(scope) ? is_local_anywhere(scope, name)
                                      : local_named(scope, name, false) != NULL;
    return NULL;
}

static ts_error type_named(ts_scope *names, const char *name, const ts_type **type) {
    const ts_gate_scope *scope = (ts_gate_scope *)names;
    ts_debug_info *info = scope->debug.info;
    if (!info || is_frame_unknown(scope))
        return &UNKNOWN;
    ts_debug_node *node = local_named(scope, name, true) ?: ts_debug_find(info, &info->types, name);
    *type = node ? ts_debug_type(info, node) : NULL;
    return node ? NULL : &UNKNOWN;
}

// To name shared memory that a function does not use would add it to its kernels' tiles.
static bool is_mentioned(const ts_gate_place *place, const char *symbol) {
    ts_map **names = (ts_map **)named(&notes_of(place->module)->mentions, place->function->name);
    if (!*names) {
        *names = TS_NEW(ts_scratch, ts_map, 1);
        TS_EACH (statement, place->function->statements)
            TS_EACH (operand, statement->operands)
                if (operand->name && *operand->name != '%')
                    *named(*names, operand->name) = operand;
    }
    return *named(*names, symbol);
}

static ts_space space_of(const ts_ptx_variable *declaration) {
    const char *space = declaration->space;
    if (ts_equal(space, "local") || ts_equal(space, "shared"))
        return *space == 'l' ? TS_LOCAL : TS_SHARED;
    return ts_equal(space, "param") ? TS_PARAMETER : TS_GLOBAL;
}

static ts_error variable_at(const ts_gate_scope *scope, const char *name, const ts_type *type,
                            ts_ptx_home home, const ts_node **node) {
    if (home.kind == TS_PTX_IN_CONSTANT && ts_is_arithmetic(type)) {
        *node = ts_constant(type, ts_extend(home.number, 8 * type->size, type->is_signed));
        return NULL;
    }
    ts_type *placed = ts_copy(ts_scratch, type, sizeof *type);
    bool in_memory = home.kind == TS_PTX_IN_MEMORY;
    placed->space = in_memory ? space_of(home.declaration) : TS_UNQUALIFIED;
    if (home.kind == TS_PTX_UNKNOWN_HOME || (!in_memory && !type->size) ||
        home.kind == TS_PTX_IN_CONSTANT ||
        (placed->space == TS_SHARED && !is_mentioned(scope->place, home.name)))
        return &UNKNOWN;
    ts_leaf leaf = {name, .variable.type = placed,
                    .location = {in_memory, .recipe = ts_copy(ts_scratch, &home, sizeof home)}};
    *node = ts_variable_node(placed, ts_copy(ts_scratch, &leaf, sizeof leaf));
    return *node ? NULL : &UNKNOWN;
}

static ts_error debug_variable(const ts_gate_scope *scope, const char *name,
                               ts_debug_node *variable, const ts_node **node) {
    return variable_at(scope, name, ts_debug_type(scope->debug.info, variable),
                       ts_debug_home(&scope->debug, variable), node);
}

static ts_error parameter_named(const ts_gate_scope *scope, const char *name,
                                const ts_node **node) {
    const ts_ptx_function *kernel = scope->place->function;
    size_t index;
    const ts_type *type;
    if (!kernel->is_kernel)
        return &ABSENT;
    TS_TRY(
        ts_find_parameter(ts_parameters_in_ptx(scope->place->module, kernel), name, &index, &type));
    const ts_ptx_variable *declared = &kernel->parameters.items[index];
    return variable_at(scope, name, type, (ts_ptx_home){TS_PTX_IN_MEMORY, declared->name, declared},
                       node);
}

static ts_error device_variable(const ts_gate_scope *scope, const char *name,
                                const ts_node **node) {
    const ts_ptx_variable *declared;
    const ts_type *type;
    TS_TRY(
        ts_variable_in_ptx(scope->place->module, scope->place->function, name, &declared, &type));
    return variable_at(scope, name, type, (ts_ptx_home){TS_PTX_IN_MEMORY, declared->name, declared},
                       node);
}

// The debugger also sees the host's globals, among which are constants that device code has folded.
static ts_error ask_host(uint64_t stub, const char *name, bool *exists, const ts_node **constant) {
    ts_viewpoint viewpoint = {.pc = stub};
    ts_variable variable;
    ts_value value;
    bool is_stubs_own = false;
    TS_TRY(ts_symbols->is_local(viewpoint, name, &is_stubs_own));
    if (is_stubs_own)
        return NULL;
    TS_TRY(ts_symbols->variable(viewpoint, name, false, &variable));
    *exists = true;
    if (!variable.is_constant)
        return NULL;
    TS_TRY(ts_symbols->evaluate(viewpoint, name, &value));
    if (value.type && ts_is_arithmetic(value.type))
        *constant = ts_constant(value.type, value.bits);
    return NULL;
}

static ts_error look_outside(const ts_gate_scope *scope, const char *name, outside_name *found) {
    const ts_ptx_module *module = scope->place->module;
    bool is_elsewhere = is_local_anywhere(scope, name), is_hosts = false, is_first = true;
    TS_EACH (function, module->functions) {
        if (!function->is_kernel)
            continue;
        ts_kernel_parameters *kernel = ts_parameters_in_ptx(module, function);
        uint64_t stub = 0;
        if (is_first && *name != '$')
            TS_TRY(ts_launch_stub(kernel, &stub));
        is_first = false;
        if (stub)
            TS_TRY(ts_only_interruption(ask_host(stub, name, &is_hosts, &found->constant)));
        if (is_elsewhere || is_hosts)
            break;
        ts_error error = ts_find_parameter(kernel, name, &(size_t){0}, NULL);
        TS_TRY(ts_only_interruption(error));
        is_elsewhere = !error;
    }
    found->is_only_elsewhere = is_elsewhere && !is_hosts;
    return NULL;
}

// A name that the module has nowhere may be a slip, which the engine reports at the first stop.
static ts_error outside_value(const ts_gate_scope *scope, const char *name, const ts_node **node) {
    const ts_gate_place *place = scope->place;
    outside_name **known = (outside_name **)named(&notes_of(place->module)->outside_names, name);
    if (!*known) {
        outside_name found = {0};
        TS_TRY(look_outside(scope, name, &found));
        *known = ts_copy(ts_scratch, &found, sizeof found);
    }
    // In an optimised function, it may be a parameter of whichever kernel has called.
    if ((place->function->is_kernel || place->module->is_debug) && (*node = (*known)->constant))
        return NULL;
    return (*known)->is_only_elsewhere && place->function->is_kernel ? &ABSENT : &UNKNOWN;
}

// Which of Triton's variables of one name is meant depends on what the registers hold.
static bool has_namesake(ts_debug_info *info, ts_debug_node *variable) {
    if (!variable->parent || variable->parent->entry.tag == CUDA_TAG_UNIT)
        return false;
    for (ts_debug_node *other = variable->parent->child; other; other = other->sibling)
        if (other != variable && ts_is_debug_variable(other) &&
            ts_equal(ts_debug_name(info, other), ts_debug_name(info, variable)))
            return true;
    return false;
}

static ts_error value_named(ts_scope *names, const char *name, const ts_node **node) {
    enum { WARP_SIZE = 32 };
    const ts_gate_scope *scope = (ts_gate_scope *)names;
    ts_debug_info *info = scope->debug.info;
    if ((*node = ts_bound_node(&scope->bound, name)))
        return NULL;
    ts_error error = parameter_named(scope, name, node);
    if (!ts_has_kind(error, TS_ERROR_NOT_FOUND))
        return error;
    if (is_frame_unknown(scope) || *name == '"')
        return &UNKNOWN;
    if (!scope->place->module->is_debug && *name != '$')
        error = device_variable(scope, name, node);
    if (!ts_has_kind(error, TS_ERROR_NOT_FOUND))
        return error;
    ts_debug_node *variable = local_named(scope, name, false), *self;
    if (!variable && (self = local_named(scope, "this", false))) {
        TS_TRY(debug_variable(scope, "this", self, node));
        if ((*node = ts_member(*node, name)))
            return NULL;
    }
    if (!variable && info)
        variable = ts_debug_find(info, &info->values, name);
    if (variable && has_namesake(info, variable))
        return &UNKNOWN;
    if (variable)
        return debug_variable(scope, name, variable, node);
    if (!ts_equal(name, "warpSize"))
        return outside_value(scope, name, node);
    *node = ts_constant(&ts_int, WARP_SIZE);
    return NULL;
}

static ts_error is_wanted(const ts_gate_place *place, const char *wanted, const char *symbol,
                          bool *answer) {
    const char **signature = (const char **)named(&notes_of(place->module)->signatures, symbol);
    const char *demangled = *signature;
    if (!demangled)
        TS_TRY(ts_source_name(symbol, &demangled));
    *answer = ts_names_function(wanted, ts_function_name(*signature = demangled));
    return NULL;
}

static ts_error turn_to_function(ts_gate_scope *scope, const char *wanted) {
    const ts_gate_place *place = scope->place;
    bool is_found = false;
    TS_EACH (frame, scope->debug.frames) {
        const cuda_debug_entry *own = &ts_debug_origin(scope->debug.info, frame->function)->entry;
        TS_TRY(is_wanted(place, wanted, own->symbol ?: own->name ?: "", &is_found));
        scope->frame = *frame;
        if (is_found)
            break;
    }
    if (!scope->debug.frames.count)
        TS_TRY(is_wanted(place, wanted, place->function->name, &is_found));
    scope->is_outside_wanted = !is_found;
    return NULL;
}

// The innermost frame in which most of the names are locals. A caller's may have more of them.
static void choose_frame(ts_gate_scope *scope, const char *text) {
    ts_strings names = ts_names_in(text);
    size_t best = 0, possible = 0;
    TS_EACH (name, names)
        possible += is_local_anywhere(scope, *name);
    TS_EACH (frame, scope->debug.frames) {
        size_t score = 0;
        TS_EACH (name, names)
            score += ts_find_local(scope->debug.info, *frame, *name, false) != NULL;
        if (score > best || !scope->frame.function)
            scope->frame = *frame;
        best = TS_MAX(best, score);
    }
    scope->may_be_in_caller = !scope->place->function->is_kernel && best < possible;
}

static bool precedes_all_code(const ts_gate_place *place) {
    for (size_t index = 0; index < place->statement; index++)
        if (place->function->statements.items[index].kind == TS_PTX_INSTRUCTION)
            return false;
    return true;
}

ts_error ts_open_gate_scope(const ts_gate_place *place, const ts_gate_expressions *expressions,
                            const char *text, ts_gate_scope *scope) {
    *scope = (ts_gate_scope){
        {is_local, value_named, type_named}, place, .bound = {expressions->value_type}};
    // Optimised code tests a breakpoint's condition where the kernel begins.
    scope->is_early =
        expressions->kind == TS_GATE_BREAK &&
        (!place->module->is_debug || (place->function->is_kernel && precedes_all_code(place)));
    ts_debug_info *info = notes_of(place->module)->info;
    if (info)
        scope->debug = ts_debug_place_at(info, place->function, place->statement);
    if (expressions->function)
        return turn_to_function(scope, expressions->function);
    choose_frame(scope, text);
    return NULL;
}

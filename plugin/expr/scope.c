// Binds each name to a node, once for each frame of a stack class. A variable that the target can
// locate is read in bulk. Before that is relied on, its value in one sample thread is compared with
// the debugger's, and if they differ it becomes a path, which the debugger reads thread by thread.
// At an address alone there is no thread to compare in, and the variable's homes decide.
#include "expr/scope.h"

#include "expr/declarations.h"
#include "expr/device_variables.h"
#include "expr/host_reads.h"
#include "expr/lexer.h"
#include "expr/machine.h"
#include "expr/parameters.h"
#include "expr/parser.h"
#include "expr/places.h"
#include "model/cuda_headers.h"
#include "model/names.h"
#include "model/qualifiers.h"
#include "model/symbol_names.h"
#include "model/value.h"
#include "tilescope/session.h"

#include <string.h>

enum { LARGEST_COMPARED = 64 };

// What a stack class knows of one name.
typedef struct ts_binding {
    ts_leaf leaf;
    bool is_bound; // An attempt that failed on the way is made again.
    const ts_node *node;
    const ts_type *type; // For the name of a type.
    ts_error error;      // The debugger's reason why the name is no such thing.
    enum { SETTLED, UNCONFIRMED, CONFIRMED } state; // The target reads the last two.
} binding;

typedef struct {
    ts_scope names;
    ts_stack_class *stack_class; // NULL at an address alone.
    ts_viewpoint viewpoint;
    ts_map *bindings;
    ts_compiled *program;
    const ts_bound_value *bound;
} frame_scope;

static ts_error value_named(ts_scope *names, const char *name, const ts_node **node);

static ts_error is_local(ts_scope *names, const char *name, bool *answer) {
    return ts_symbols->is_local(((frame_scope *)names)->viewpoint, name, answer);
}

static binding *binding_of(const frame_scope *scope, const char *kind, const char *name) {
    const char *key = ts_format("%s %u %s", kind, scope->viewpoint.level, name);
    binding **known = (binding **)ts_map_at(ts_scratch, scope->bindings, key, strlen(key));
    if (!*known)
        *known = ts_copy(ts_scratch, &(binding){{name, scope->viewpoint.level}}, sizeof(binding));
    return *known;
}

static ts_error type_named(ts_scope *names, const char *name, const ts_type **type) {
    const frame_scope *scope = (frame_scope *)names;
    binding *found = binding_of(scope, "type", name);
    if (!found->is_bound) {
        found->error = ts_symbols->find_type(scope->viewpoint, name, &found->type);
        found->is_bound = !ts_only_interruption(found->error);
    }
    *type = found->type;
    return found->error;
}

static ts_error read_by(binding *into, const ts_type *type, bool is_located) {
    into->node = is_located ? ts_variable_node(type, &into->leaf) : NULL;
    into->state = into->node ? UNCONFIRMED : SETTLED;
    into->node = into->node ?: ts_path_node(type, &into->leaf);
    if (!into->node)
        into->error = ts_errorf("The debugger does not know what it refers to.");
    return ts_take_pointee_failure();
}

static bool locate_at_address(uint64_t pc, ts_leaf *leaf) {
    ts_home_kind kind = ts_home_at(leaf->variable.homes, pc).kind;
    leaf->location.in_memory = kind == TS_HOME_FRAME || kind == TS_HOME_ADDRESS;
    return leaf->location.in_memory || kind == TS_HOME_REGISTER || kind == TS_HOME_NONE;
}

static ts_error locate_in_thread(const ts_stack_class *stack_class, ts_leaf *leaf,
                                 bool *is_located) {
    const ts_frame *frame = &stack_class->frames.items[leaf->level];
    const ts_type *type = leaf->variable.type;
    if (!ts_target->locate) {
        // cuda-gdb takes a register pair from the innermost frame, whichever frame is selected.
        leaf->location.host_misreads =
            frame->depth && type->size > 4 && type->name && strstr(type->name, "@register");
        return NULL;
    }
    if (leaf->variable.is_constant || frame->depth > stack_class->depth ||
        frame->pc - stack_class->pcs[frame->depth] > ts_target->pc_slack)
        return NULL;
    ts_error error = ts_target->locate(&leaf->variable, stack_class->tile, stack_class->thread,
                                       frame->depth, &leaf->location);
    *is_located = !error;
    return ts_except(error, TS_ERROR_UNSUPPORTED);
}

// Triton gives its masks and pointers a size of 0. The debugger then reads every mask as false, and
// a pointer as an int. NULL for any other variable.
static const ts_type *mended_type(const frame_scope *scope, const ts_variable *variable) {
    const ts_type *type = variable->type;
    const ts_stack_class *own = scope->stack_class;
    if (!own || !own->frames.count ||
        !ts_is_python_file(own->frames.items[scope->viewpoint.level].file))
        return NULL;
    if (!type->size && ts_equal(ts_bare_name(type), "bool"))
        return &ts_bool;
    bool is_pointer = false;
    TS_EACH (home, variable->homes)
        is_pointer |= home->kind == TS_HOME_REGISTER && ts_starts_with(home->name, "%rd");
    is_pointer &= type->size < sizeof(void *) && (type->kind == TS_INT || !type->size);
    return is_pointer ? ts_pointer_type(&ts_void, TS_GENERIC) : NULL;
}

static ts_error bind_variable(const frame_scope *scope, binding *into) {
    ts_variable *variable = &into->leaf.variable;
    const ts_type *mended = mended_type(scope, variable);
    variable->type = mended ?: variable->type;
    if (variable->is_constant) {
        ts_value value;
        TS_TRY(ts_value_by_host(scope->viewpoint, into->leaf.name, &value));
        if (value.type && ts_is_arithmetic(value.type)) {
            into->node = ts_constant(value.type, value.bits);
            return NULL;
        }
    }
    bool is_located = false;
    if (scope->stack_class)
        TS_TRY(locate_in_thread(scope->stack_class, &into->leaf, &is_located));
    else
        is_located = locate_at_address(scope->viewpoint.pc, &into->leaf);
    into->leaf.location.host_misreads |= mended != NULL;
    return read_by(into, variable->type, is_located);
}

// A register, a convenience variable, a call of the debugger's function, or a string.
// The debugger reads the variables that `uses` names.
static ts_error bind_other(frame_scope *scope, const char *uses, binding *into) {
    const char *name = into->leaf.name;
    ts_value value;
    into->error = ts_symbols->evaluate(scope->viewpoint, name, &value);
    if (into->error)
        return ts_only_interruption(into->error);
    bool is_located = false;
    if (*name == '$' && scope->stack_class && ts_target->locate_register &&
        !scope->stack_class->frames.items[scope->viewpoint.level].depth) {
        ts_error error = ts_target->locate_register(name, &into->leaf.location);
        TS_TRY(ts_except(error, TS_ERROR_NOT_FOUND));
        is_located = !error;
    }
    TS_TRY(read_by(into, value.type, is_located));
    ts_strings names = ts_names_in(uses ?: "");
    TS_EACH (argument, names) {
        const ts_node *unused;
        TS_TRY(ts_only_interruption(value_named(&scope->names, *argument, &unused)));
        into->leaf.location.host_misreads |=
            binding_of(scope, "value", *argument)->leaf.location.host_misreads;
    }
    return NULL;
}

// cuda-gdb does not know an enumerator by the name of its enumeration. This leaves NULL for none.
static ts_error find_enumerator(frame_scope *scope, const char *enumeration, const char *name,
                                const ts_node **node) {
    const ts_type *type;
    ts_error error = type_named(&scope->names, enumeration, &type);
    if (error || type->kind != TS_ENUM)
        return ts_only_interruption(error);
    for (size_t index = 0; index < type->field_count && !*node; index++) {
        const ts_field *each = &type->fields[index];
        if (ts_equal(ts_unqualified(each->name), name))
            *node = ts_constant(type, each->position);
    }
    return NULL;
}

// `kernel::x` is a variable of the frame that runs `kernel`.
static ts_error turn_to_function(frame_scope *scope, const char *function, const char *name,
                                 bool *has_turned) {
    ts_frames frames = scope->stack_class ? scope->stack_class->frames : (ts_frames){0};
    for (uint32_t level = 0; level < frames.count && !*has_turned; level++) {
        ts_viewpoint viewpoint = {scope->viewpoint.slot, level};
        if (ts_names_function(function, frames.items[level].function))
            TS_TRY(ts_symbols->is_local(viewpoint, name, has_turned));
        if (*has_turned)
            scope->viewpoint = viewpoint;
    }
    return NULL;
}

// Gives the part before the last `::`, or NULL, and the part after it.
static const char *split_qualifier(const char *name, const char **last) {
    const char *colon = *name == '$' || *name == '"' ? NULL : strrchr(name, ':');
    if (!colon || colon < name + 2 || colon[-1] != ':')
        return NULL;
    *last = ts_skip_space(colon + 1);
    bool is_quoted = *name == '\'' && colon > name + 2 && colon[-2] == '\'';
    return ts_trim(name + is_quoted, colon - 1 - name - (is_quoted ? 2 : 0));
}

// Optimised code does not describe its locals, so only the source shows that one hides the name.
// The kernel's own names hold in its callees too, as they do with -G.
static ts_error refuse_if_hidden(const frame_scope *scope, bool is_parameter, binding *into) {
    const char *name = into->leaf.name, *source;
    ts_frames frames = scope->stack_class ? scope->stack_class->frames : (ts_frames){0};
    if (*name == '$' || strchr(name, ':'))
        return NULL;
    for (size_t level = scope->viewpoint.level; level < frames.count; level++) {
        const ts_frame *frame = &frames.items[level];
        bool is_kernel = level + 1 == frames.count;
        if (!frame->file || !frame->function || ts_is_cuda_header(frame->file) ||
            (!is_kernel && (is_parameter || into->node->space == TS_SHARED)))
            continue;
        TS_TRY(ts_source_file_text(frame->file, &source));
        if (ts_has_local(source, frame->line, frame->function, name, !is_kernel)) {
            into->node = NULL;
            into->error = ts_fail(TS_ERROR_OPTIMISED_OUT, "optimized out: a local hides it");
            break;
        }
    }
    return NULL;
}

static ts_error bind(frame_scope *scope, binding *into) {
    const char *name = into->leaf.name;
    uint64_t kernel =
        scope->stack_class ? scope->stack_class->tile->launch->entry : scope->viewpoint.pc;
    ts_kernel_parameters *described;
    TS_TRY(ts_loaded_parameter(kernel, name, &into->node));
    TS_TRY(ts_loaded_kernel(kernel, &described));
    bool is_parameter = into->node;
    // The debugger would find the host's shadow of a __device__ variable, or a bare symbol.
    if (!into->node && ts_is_optimised_kernel(described))
        into->error = ts_loaded_variable(kernel, name, &into->node);
    if (into->node)
        TS_TRY(refuse_if_hidden(scope, is_parameter, into));
    if (into->node || into->error)
        return ts_only_interruption(into->error);
    if (*name == '$' || *name == '"')
        return bind_other(scope, *name == '$' ? strchr(name, '(') : NULL, into);
    ts_variable *variable = &into->leaf.variable;
    bool with_location = !scope->stack_class || ts_target->locate;
    ts_error error = ts_symbols->variable(scope->viewpoint, name, with_location, variable);
    TS_TRY(ts_only_interruption(error));
    if ((error || strstr(variable->type->name, "no debug info")) && ts_has_symbol(kernel, name))
        into->error = ts_loaded_variable(kernel, name, &into->node);
    if (into->node || into->error)
        return ts_only_interruption(into->error);
    if (!error)
        return bind_variable(scope, into);
    // Finding the address fails where it depends on something that is optimized out.
    bool names_local;
    TS_TRY(is_local(&scope->names, name, &names_local));
    if (names_local) {
        error = ts_symbols->variable(scope->viewpoint, name, false, variable);
        if (!error)
            return read_by(into, variable->type, false);
        TS_TRY(ts_only_interruption(error));
    }
    *variable = (ts_variable){0};
    const char *last = NULL, *qualifier = split_qualifier(name, &last);
    if (qualifier)
        TS_TRY(find_enumerator(scope, qualifier, last, &into->node));
    return into->node ? NULL : bind_other(scope, last, into);
}

// Leaves NULL unless the name is a member of `*this` that no local hides.
static ts_error find_own_member(ts_scope *names, const char *name, const ts_node **member) {
    bool is_hidden, has_this = false;
    TS_TRY(is_local(names, name, &is_hidden));
    if (!is_hidden && !ts_equal(name, "this"))
        TS_TRY(is_local(names, "this", &has_this));
    if (!has_this)
        return NULL;
    const ts_node *self;
    ts_error error = value_named(names, "this", &self);
    if (error)
        return ts_only_interruption(error);
    *member = ts_member(self, name);
    return ts_take_pointee_failure();
}

static ts_error has_value(const frame_scope *scope, const char *name, bool *answer) {
    frame_scope trial = *scope;
    const ts_node *node;
    trial.program = &(ts_compiled){0};
    ts_error error = value_named(&trial.names, name, &node);
    ts_value values[TS_TILE_THREADS];
    ts_mask alone = {0};
    ts_mask_add(&alone, scope->stack_class->thread);
    *answer = false;
    if (error)
        return ts_only_interruption(error);
    TS_TRY(ts_confirm_variables(trial.program, scope->stack_class->tile, &alone, &(bool){0}));
    TS_TRY(value_named(&trial.names, name, &node));
    TS_TRY(ts_run(ts_scratch, node, scope->stack_class->tile, &alone, values, &(uint64_t){0}));
    *answer = values[scope->stack_class->thread].type;
    return NULL;
}

// Triton names each step of `x = ...` after x. Where only one step still has a value, that is x.
static ts_error choose_namesake(frame_scope *scope, const binding *all, const ts_node **node) {
    const char *name = all->leaf.name, *chosen = ts_format("%s$1", name);
    ts_text alive = {0};
    size_t count = 0;
    for (uint32_t number = 1; number <= all->leaf.variable.namesakes; number++) {
        const char *numbered = ts_format("%s$%u", name, number);
        bool is_alive;
        TS_TRY(has_value(scope, numbered, &is_alive));
        if (is_alive)
            ts_addf(&alive, "%s%s", count++ ? ", " : "", chosen = numbered);
    }
    return count > 1 ? ts_fail(TS_ERROR_UNREADABLE, "one of %s", alive.data)
                     : value_named(&scope->names, chosen, node);
}

static ts_error value_named(ts_scope *names, const char *name, const ts_node **node) {
    frame_scope *scope = (frame_scope *)names, outer = *scope;
    const char *last, *qualifier = split_qualifier(name, &last);
    bool is_in_outer = false;
    if ((*node = ts_bound_node(scope->bound, name)))
        return NULL;
    if (qualifier)
        TS_TRY(turn_to_function(&outer, qualifier, last, &is_in_outer));
    if (is_in_outer)
        return value_named(&outer.names, last, node);
    binding *found = binding_of(scope, "value", name);
    if (!found->is_bound) {
        *found = (binding){{name, scope->viewpoint.level}};
        TS_TRY(bind(scope, found));
        found->is_bound = true;
    }
    if (found->leaf.variable.namesakes > 1 && scope->stack_class)
        return choose_namesake(scope, found, node);
    if (found->state == SETTLED)
        TS_TRY(find_own_member(names, name, node));
    else
        *TS_PUSH(ts_scratch, scope->program->variables) = found;
    if (*node)
        return NULL;
    *node = found->node;
    return found->error;
}

ts_error ts_compile_at(const char *text, ts_stack_class *stack_class, uint32_t level,
                       const ts_bound_value *bound, ts_compiled *program) {
    *program = (ts_compiled){0};
    frame_scope scope = {{is_local, value_named, type_named},
                         stack_class,
                         {ts_thread_slot(stack_class->tile, stack_class->thread), level},
                         &stack_class->variables,
                         program,
                         bound};
    return ts_parse_expression(text, &scope.names, &program->root);
}

ts_error ts_compile_at_address(const char *text, uint64_t pc, const ts_node **root) {
    TS_TRY(ts_check_expression(text));
    if (!pc)
        return ts_fail(TS_ERROR_NOT_FOUND, "There is no code at address 0.");
    frame_scope scope = {{is_local, value_named, type_named},
                         .viewpoint = {.pc = pc},
                         .bindings = &(ts_map){0},
                         .program = &(ts_compiled){0}};
    return ts_parse_expression(text, &scope.names, root);
}

static ts_error compare(const binding *variable, const ts_node *node, const char *text,
                        const ts_tile *tile, uint32_t sample_thread, bool *agrees) {
    ts_arena *arena = ts_arena_child(ts_scratch);
    ts_mask alone = {0};
    ts_mask_add(&alone, sample_thread);
    ts_value values[TS_TILE_THREADS], *ours = &values[sample_thread];
    TS_TRY(ts_run(arena, node, tile, &alone, values, &(uint64_t){0}));
    ts_viewpoint viewpoint = {ts_thread_slot(tile, sample_thread), variable->leaf.level};
    ts_value theirs;
    TS_TRY(ts_value_by_host(viewpoint, text, &theirs));
    *agrees &= ours->type && theirs.type ? ts_value_same(ours, &theirs) : ours->type == theirs.type;
    ts_arena_clear(arena);
    return NULL;
}

static ts_error confirm(binding *variable, const ts_tile *tile, uint32_t sample_thread) {
    const ts_node *node = variable->node;
    const char *name = variable->leaf.name;
    bool agrees = true;
    if (node->is_place)
        TS_TRY(compare(variable, ts_address_of(node), ts_format("&%s", name), tile, sample_thread,
                       &agrees));
    if (node->type->size && node->type->size <= LARGEST_COMPARED && node->type->kind != TS_OPAQUE)
        TS_TRY(compare(variable, node, name, tile, sample_thread, &agrees));
    variable->state = CONFIRMED;
    return agrees ? NULL : read_by(variable, node->type, false);
}

ts_error ts_confirm_variables(const ts_compiled *program, const ts_tile *tile,
                              const ts_mask *threads, bool *is_outdated) {
    TS_EACH (each, program->variables) {
        binding *variable = *each;
        if (variable->state == UNCONFIRMED && !variable->leaf.location.host_misreads) {
            // The last thread is a better sample than the first, where most values are zero.
            uint32_t sample_thread = 0;
            TS_EACH_THREAD (thread, threads)
                sample_thread = thread;
            TS_TRY(confirm(variable, tile, sample_thread));
        }
        *is_outdated |= variable->state == SETTLED;
    }
    return NULL;
}
